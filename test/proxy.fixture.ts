import { small } from './project.fixture.ts';

export const once = { ...small, trials: 1, sandbox: 'off' };
export const says = (text) => [{ input: 'go', expect: [{ answer: true, contains: text }] }];
export const echo = `export default () => (request) => new Response(request.method + ' ' + new URL(request.url).pathname);`;
export const pay = { type: 'http', module: './echo.mjs', host: ['api.pay.test', '*.cdn.test'] };
