import { z } from 'zod';
import { expand } from '../../core/template.ts';
import { count, some } from '../../core/text.ts';
import { defineCheck } from './check.ts';
import { command } from './command.ts';
import { logParsers, statusOf, testStatuses } from './swe-bench-logs.ts';
import { endOf, requireContainer, runTestScript } from './test-script.ts';

const marks = {
  start: '>>>>> Start Test Output',
  end: '>>>>> End Test Output',
  exit: '>>>>> Tests exited with',
};

export const sweBench = defineCheck({
  subject: 'swebench',
  options: {
    swebench: z
      .strictObject({
        script: z.string().min(1).describe('The row\'s "eval_script".'),
        parser: z.enum(logParsers).describe('The row\'s "log_parser".'),
        failToPass: z.array(z.string()).min(1).describe('Tests that must pass.'),
        passToPass: z.array(z.string()).describe('Tests that must pass or be skipped.'),
      })
      .describe(
        'Subject: whether the tests that a SWE-bench row names pass. Tasks from SWE-bench bring this check. It takes no matcher.',
      ),
    timeout: command.options.timeout,
  },
  matcher: 'none',
  expects: 'its named tests to pass',
  describe: () => "SWE-bench's tests",
  reads: () => ['program'],
  async observe({ swebench: { script, parser, failToPass, passToPass }, timeout = '30m' }, evidence) {
    const { files, scope } = evidence;
    requireContainer(evidence);
    await files.write('/eval.sh', { content: withExitCode(expand(script, scope)) });
    const log = await runTestScript('/eval.sh', { timeout }, evidence);
    const [start, end] = [log.indexOf(marks.start), log.lastIndexOf(marks.end)];
    if (start < 0 || end < start)
      throw new Error(`the script did not get to the end of its tests${endOf(log)}`);
    // The shell traces each mark as `+ : 'MARK'`.
    const output = log.slice(start + marks.start.length, end).replace(/^'|\++ : '$/g, '');
    const statuses = testStatuses(output, parser);
    const status = (name: string): ReturnType<typeof statusOf> => statusOf(expand(name, scope), statuses);
    const unmet = [
      ...failToPass.filter((name) => status(name) !== 'passed'),
      ...passToPass.filter((name) => (status(name) ?? 'failed') === 'failed'),
    ];
    const total = count(failToPass.length + passToPass.length, 'test');
    if (unmet.length > 0)
      return {
        value: false,
        holds: false,
        found: `that ${unmet.length} of ${total} did not pass, ${some(unmet)}${endOf(output)}`,
      };
    // The agent's code runs among the tests, and can print what it likes.
    const code = new RegExp(`^${marks.exit} (\\d+)`, 'm').exec(log.slice(end))?.[1];
    const holds = code === '0' || [...statuses.values()].includes('failed');
    const found = holds
      ? `that ${total} passed`
      : `a log with no failure, from tests that exited with code ${code}`;
    return { value: holds, holds, found };
  },
});

/** The script goes on to reset the test files, so its own exit code is not that of the tests. */
function withExitCode(script: string): string {
  const lines = script.split('\n');
  const at = lines.findLastIndex((line) => line.includes(marks.end));
  if (at < 0) return script;
  return lines
    .toSpliced(at, 1, 'tests_exit=$?', lines[at] ?? '', `echo "${marks.exit} $tests_exit"`)
    .join('\n');
}
