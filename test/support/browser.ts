import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { isInstalled } from './programs.js';

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser'].map((name) => join(folder, name)))
  .find((path) => existsSync(path));

export const hasBrowser = isInstalled(executablePath, 'Chromium', 'chromium');

/** Without these, Chromium calls its makers' servers. */
const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/**
 * One browser for a suite. Gives a function that opens a fresh tab, which fails its test if the page throws,
 * breaks its Content-Security-Policy or asks another origin for anything.
 */
export function shareBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath, args: QUIET });
  });
  afterAll(() => browser?.close());

  return async function open(url, { before = async (_page) => {}, ...options } = {}) {
    const page = await browser.newPage(options);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content.Security.Policy|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await before(page);
    await page.goto(url);
    return page;
  };
}

/** Waits until the element's text has this in it. A short wait for the element lets a failure name it in time. */
export function shows(locator, text) {
  return expect.poll(() => locator.innerText({ timeout: 5000 }), { interval: 100 }).toMatch(text);
}

export const MARKUP = '<img src=x id=injected><b>bold</b>';

export const main = (page) => page.getByRole('main');
export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const press = (page, name) => page.getByRole('button', { name, exact: true }).click();
export const follow = (page, name) => page.getByRole('link', { name, exact: true }).click();
export const field = (page, name) => page.getByLabel(name, { exact: true });
