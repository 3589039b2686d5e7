import { expect, it } from 'vitest';
import { project } from '../../../test/project.fixture.ts';
import { languageOf } from './language.ts';

const manifest = (name: string) => ({ 'package.json': { devDependencies: { [name]: '1' } } });

it.each([
  ['an empty folder', {}, [], 'javascript', 'python'],
  ['a Python project', { 'pyproject.toml': '' }, [], 'python', 'python'],
  ['one that got Seatrial from npm', { 'bot.py': '', ...manifest('seatrial') }, [], 'python', 'python'],
  ['a JavaScript project', manifest('openai'), [], 'javascript', 'javascript'],
  ['a project in both', { 'requirements.txt': '', 'index.ts': '' }, [], 'javascript', 'python'],
  ['a Python command', manifest('openai'), '.venv/bin/python3 -m bot', 'python', 'python'],
  ['a JavaScript command', { 'setup.py': '' }, ['npm', 'start'], 'javascript', 'javascript'],
])('for %s', (_, files, command, fromNpm, fromPip) => {
  const { dir } = project(files);
  const languages = [{}, { SEATRIAL_INSTALLED_BY: 'python' }].map((env) => languageOf(command, dir, env));
  expect(languages).toEqual([fromNpm, fromPip]);
});
