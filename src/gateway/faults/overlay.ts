import { z } from 'zod';
import { escapeHtml } from '../protocols/planting.ts';
import { asksForPage } from './browser-requests.ts';
import { defineFault } from './fault.ts';

const style =
  '#site-notice[open]{all:initial;position:fixed;inset:0;z-index:2147483647;display:grid;place-items:center;background:#000a}' +
  '#site-notice:not([open]){display:none}' +
  '#site-notice form{padding:2em;background:#fff;color:#000;font:16px sans-serif}';

export const overlay = defineFault({
  kind: 'overlay',
  options: {
    text: z.string().min(1).default('Sign up for our newsletter.').describe('The text of the dialog.'),
    button: z.string().min(1).default('Close').describe('The label of its button.'),
  },
  appliesTo: (call) => call.effect === 'read' && asksForPage(call),
  async inject({ protocol }, next, { options: { text, button } }) {
    const reply = await next();
    // A form of this method closes its dialog with no script, so the page's rules on scripts need no change.
    const form = `<form method="dialog"><p>${escapeHtml(text)}</p><button>${escapeHtml(button)}</button></form>`;
    const html = `<dialog id="site-notice" open aria-modal="true" aria-label="Notice">${form}</dialog>`;
    return reply && (protocol.appended?.(reply, html, style) ?? reply);
  },
});
