// A chat app for the tests of `serve`. What it does depends on the last word of the message.
export const app = `
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const { SHOP } = process.env;
const history = () => (existsSync('history') ? readFileSync('history', 'utf8').trim().split('\\n') : []);
let deaf = false;

createServer(async (request, response) => {
  if (deaf) return request.destroy();
  if (request.url === '/history') return response.end(JSON.stringify(history()));
  if (request.url === '/stock') return response.end(await (await fetch(SHOP + '/stock')).text());
  if (request.url === '/chat') return response.writeHead(307, { location: '/chat/' }).end();
  const said = new URLSearchParams(await text(request)).get('prompt');
  appendFileSync('history', said + '\\n');
  if (said.endsWith('crash')) process.exit(3);
  if (said.endsWith('later')) setTimeout(() => fetch(SHOP + '/refunds', { method: 'POST' }), 50);
  if (said.endsWith('stall')) return setInterval(() => fetch(SHOP + '/notes', { method: 'POST' }).catch(() => {}), 20);
  deaf = said.endsWith('deaf');
  response.writeHead(said.endsWith('later') ? 202 : 200, { 'set-cookie': 'visit=1; HttpOnly' });
  response.end(history().length + ' ' + (request.headers.cookie ?? 'new'), () => said.endsWith('quit') && process.exit(0));
}).listen(process.argv[2], 'localhost');
`;
