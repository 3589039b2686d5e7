import { spawn } from 'node:child_process';
import type { Command } from 'commander';
import { type Format, formatOption, number, print, runArgument } from './options.ts';
import { isInteractive } from './output.ts';
import { type ReadFlags, readOptions, withReadFlags } from './read-options.ts';

export function viewCommand(program: Command): void {
  withReadFlags(program.command('view'))
    .description('open the viewer in a browser')
    .argument('[run...]', `${runArgument} (default: latest)`)
    .option('--port <n>', 'the port on 127.0.0.1 (default: any free one)', number)
    .option('--no-open', 'only print the address')
    .addOption(formatOption())
    .action(
      async (locations: string[], flags: ReadFlags & { port?: number; open: boolean; format: Format }) => {
        const { view } = await import('../commands/viewer/view.ts');
        const { url, close } = await view(locations, { ...readOptions(flags), port: flags.port });
        const stopped = new Promise((resolve) => {
          for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, resolve);
        });
        print({ url }, flags.format, () => `${url}\n`);
        process.stderr.write('The viewer is at that address. Press Ctrl-C to stop it.\n');
        if (flags.open && isInteractive(process.stdout)) openInBrowser(url);
        await stopped;
        await close();
      },
    );
}

/** Where there is no browser, the printed address is enough. */
function openInBrowser(url: string): void {
  spawn(process.platform === 'darwin' ? 'open' : 'xdg-open', [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
