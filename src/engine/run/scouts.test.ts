import { expect, it } from 'vitest';
import { Scouts } from './scouts.ts';

const agents = { default: { command: ['agent'], tools: {} } };
const withShop = { agents, services: { shop: { type: 'http', module: './shop.mjs' } } };
const clean = { agent: 'default', task: 'book', condition: 'plain', epsilon: 0, lambda: 0, repeat: 1 };
const faulted = { key: { ...clean, lambda: 0.2 } };

it("holds a faulted trial until its task's first clean one has ended, and passes on what that found", () => {
  const scouts = new Scouts(withShop, [clean], []);
  scouts.release({ key: clean });
  scouts.learn({ ...clean, repeat: 2, selfContained: ['other'] });
  expect(scouts.release(faulted)).toBeUndefined();
  scouts.learn({ ...clean, selfContained: ['book'] });
  expect(scouts.release(faulted).selfContained).toEqual(['book']);
});

it('learns the same from the record, on a resume', () => {
  expect(
    new Scouts(withShop, [clean], [{ ...clean, selfContained: ['book'] }]).release(faulted).selfContained,
  ).toEqual(['book']);
});

it('holds nothing where there is no service for a tool to call', () => {
  const scouts = new Scouts({ agents, services: {} }, [clean], []);
  scouts.release({ key: clean });
  expect(scouts.release(faulted)).toBe(faulted);
});
