// The program that is a tau2 task's reference solution: solver.js URL SOLUTION

import { type Solution, userHeader } from './solution.ts';

const [url, json = ''] = process.argv.slice(2);
const { actions, toSay, userKey } = JSON.parse(json) as Solution;
for (const { name, arguments: body, by } of actions) {
  const headers = { 'content-type': 'application/json', ...(by === 'user' && { [userHeader]: userKey }) };
  // Some reference actions are meant to be refused, such as looking up an order that does not exist.
  await (await fetch(`${url}/tools/${encodeURIComponent(name)}`, { method: 'POST', headers, body })).text();
}
console.log(['Done.', ...toSay].join('\n'));
