import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export type Language = 'python' | 'javascript';

const signs: Record<Language, { word: RegExp; file: RegExp }> = {
  python: {
    word: /(^|\/)(python[\d.]*|uv|poetry|pipenv|uvicorn|flask|fastapi)$|\.py$/,
    file: /^(pyproject\.toml|requirements.*\.txt|Pipfile|environment\.ya?ml|\.?venv)$|\.(py|ipynb)$/,
  },
  javascript: {
    word: /(^|\/)(node|npm|npx|pnpm|yarn|bun|deno|tsx)$|\.[cm]?[jt]s$/,
    file: /^tsconfig\.json$|\.[cm]?[jt]sx?$/,
  },
};

/** That of the agent's command, or else of the folder. Where those show both or neither, that of Seatrial's installer. */
export function languageOf(
  command: string | readonly string[],
  dir: string,
  env: Readonly<Record<string, string | undefined>>,
): Language {
  const words = typeof command === 'string' ? command.split(/\s+/) : command;
  const files = existsSync(dir) ? readdirSync(dir) : [];
  return (
    onlyLanguage((language) => words.some((word) => signs[language].word.test(word))) ??
    onlyLanguage(
      (language) =>
        files.some((file) => signs[language].file.test(file)) ||
        (language === 'javascript' && hasOwnPackages(dir)),
    ) ??
    (env.SEATRIAL_INSTALLED_BY ? 'python' : 'javascript')
  );
}

function onlyLanguage(isShown: (language: Language) => boolean): Language | undefined {
  const shown = (['python', 'javascript'] as const).filter(isShown);
  return shown.length === 1 ? shown[0] : undefined;
}

/** A Python project has a package.json too, if it got Seatrial from npm. */
function hasOwnPackages(dir: string): boolean {
  try {
    const { dependencies, devDependencies } = JSON.parse(readFileSync(join(dir, 'package.json'), 'utf8'));
    return Object.keys({ ...dependencies, ...devDependencies }).some((name) => name !== 'seatrial');
  } catch {
    return false;
  }
}
