import { expect, onTestFinished } from 'vitest';

/** A page on which any error fails the test, as does any request for something other than its own origin or file. */
export async function openIn(browser, url, options = {}) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(120_000);
  const strays = [];
  const own = url.startsWith('file:') ? url.split('#')[0] : new URL(url).origin;
  page.on('request', (request) => request.url().startsWith(own) || strays.push(request.url()));
  page.on('pageerror', (error) => strays.push(error.message));
  page.on(
    'console',
    (message) => message.text().includes('Content Security Policy') && strays.push(message.text()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(strays).toEqual([]);
  });
  await page.goto(url);
  const named = (role, name) => page.getByRole(role, { name }).first();
  return {
    page,
    click: (role, name) => named(role, name).click(),
    sees: (text) => page.locator('#app').getByText(text).first().waitFor(),
    textOf: (role, name) => named(role, name).innerText(),
    step: () => named('slider').getAttribute('aria-valuenow'),
  };
}
