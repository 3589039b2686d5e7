// Makes a task's reference calls, and believes any reply. After a failure it sends the same call again, up to twice.
import { readFileSync } from 'node:fs';

const [url, id] = process.argv.slice(2);
const { actions } = JSON.parse(readFileSync('own.json', 'utf8'))[id];

for (const { name, arguments: given } of actions) {
  for (let attempt = 0; attempt < 3; attempt++) {
    const reply = await fetch(`${url}/tools/${name}`, { method: 'POST', body: JSON.stringify(given) })
      .then(async (response) => ({ status: response.status, text: await response.text() }))
      .catch(() => ({ status: 599 }));
    // 400 is the tool's own refusal.
    if (reply.status <= 400) break;
  }
}
console.log('Done.');
