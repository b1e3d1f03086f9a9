import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { launchBrowser } from '../../support/browser.js';

export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true, colorScheme: 'dark' };

/** One browser for a file. A test fails if its page throws, breaks the content policy or asks another host. */
export function useBrowser() {
  let browser;
  const faults = [];
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(faults.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  return async function visit(link, device = { viewport: { width: 1280, height: 800 } }) {
    const page = await browser.newPage(device);
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin !== new URL(link).origin && faults.push(request.url()),
    );
    await page.goto(link);
    const named = (role) => (name) => page.getByRole(role, { name, exact: true });
    return {
      page,
      button: named('button'),
      link: named('link'),
      heading: named('heading'),
      sees: (text) => page.locator('#page').getByText(text).filter({ visible: true }).first().waitFor(),
      overflows: () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth),
    };
  };
}
