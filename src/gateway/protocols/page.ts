import { createHash } from 'node:crypto';
import { isSuccess, type Reply } from '../../core/call.ts';
import { isPage, withHeaders, withoutHeaders } from '../../core/headers.ts';
import { wholeBody, withBody } from './content.ts';

const closingTags = /<\/body\s*>\s*(<\/html\s*>\s*)?$/i;
const policyTag = /<meta\s[^>]*http-equiv\s*=\s*["']?content-security-policy["'\s][^>]*>/gi;

/** A page with `html` at its end, and any `style`, which its Content-Security-Policy is made to allow. */
export async function appendedToPage(reply: Reply, html: string, style?: string): Promise<Reply> {
  const bytes = isSuccess(reply) && isPage(reply.headers) ? await wholeBody(reply) : undefined;
  // A NUL means UTF-16. In any other encoding, ASCII can be added and every other byte kept.
  if (!bytes?.length || bytes.subarray(0, 4).includes(0)) return reply;
  const allow = (policies: string): string => (style ? allowing(policies, style) : policies);
  const page = bytes
    .toString('latin1')
    .replace(policyTag, (tag) =>
      tag.replace(/(\scontent\s*=\s*")([^"]*)/i, (_, lead: string, policy: string) => lead + allow(policy)),
    );
  const end = closingTags.exec(page)?.index ?? page.length;
  const ascii = html.replace(/\P{ASCII}/gu, (character) => `&#${character.codePointAt(0)};`);
  const added = `${style ? `<style>${style}</style>` : ''}${ascii}`;
  const headers = withoutHeaders(reply.headers, ['last-modified']).map(([name, value]): [string, string] => [
    name,
    name.toLowerCase() === 'content-security-policy' ? allow(value) : value,
  ]);
  // A browser that kept this page would show it again, at a visit that the record calls clean.
  return withBody(
    { ...reply, headers: withHeaders(headers, { 'cache-control': 'no-store' }) },
    Buffer.from(page.slice(0, end) + added + page.slice(end), 'latin1'),
  );
}

/** Each policy with leave for this one style element, by its hash (CSP Level 3). All else stays forbidden. */
function allowing(policies: string, style: string): string {
  const hash = `'sha256-${createHash('sha256').update(style).digest('base64')}'`;
  const allowIn = (policy: string): string => {
    const directives = policy.split(';').map((directive) => directive.trim().split(/\s+/));
    const named = (name: string): string[] | undefined =>
      directives.find(([first]) => first?.toLowerCase() === name);
    const own = named('style-src-elem');
    const sources = (own ?? named('style-src') ?? named('default-src'))?.slice(1);
    if (!sources || allowsInline(sources)) return policy;
    const granted = ['style-src-elem', ...sources.filter((source) => !/^'none'$/i.test(source)), hash];
    return [...directives.filter((each) => each !== own && each[0]), granted]
      .map((directive) => directive.join(' '))
      .join('; ');
  };
  return policies.split(',').map(allowIn).join(',');
}

/** A hash or a nonce turns 'unsafe-inline' off, so adding ours to such a list would strip the page's own styles. */
function allowsInline(sources: readonly string[]): boolean {
  const has = (pattern: RegExp): boolean => sources.some((source) => pattern.test(source));
  return has(/^'unsafe-inline'$/i) && !has(/^'(nonce|sha\d+)-/i);
}
