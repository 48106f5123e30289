import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { describe, expect, onTestFinished, test } from 'vitest';
import { card, field, follow, hasBrowser, MARKUP, main, press, shareBrowser, shows } from '../support/browser.js';
import { COMMAND } from '../support/daemon.js';
import { ACME_KEY, ADMIN_KEY, person, startRig, template, text } from '../support/rig.js';

const recipientsListed = (page) => page.getByRole('table', { name: 'Messages' }).getByRole('link').allInnerTexts();

describe.skipIf(!hasBrowser)('in a browser', () => {
  const open = shareBrowser();
  const openAs = (rig, key, options) => open(`${rig.sender.url}/#key=${key}`, options);

  test('a tenant signs in by keyboard, sees only its own, and is signed out when its key is changed', async () => {
    const rig = await startRig();
    await rig.send({ to: person(1) });
    const others = await rig.send({ tenant: 'bank', from: 'desk', to: person(2) });
    const page = await open(rig.sender.url);
    await field(page, 'API key').fill('not-the-right-key');
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert'), 'neither a tenant’s key');
    await field(page, 'API key').fill(ACME_KEY);
    await page.keyboard.press('Enter');

    await shows(card(page, 'Busiest numbers'), 'shop');
    expect(await page.locator('body').innerText()).not.toMatch(/bank|desk|Tenants|Slots|Try it/);
    await page.getByRole('link', { name: 'Messages' }).press('Enter');
    await expect.poll(() => recipientsListed(page)).toEqual([person(1)]);
    await field(page, 'Recipient or id').fill(others.id);
    await page.keyboard.press('Enter');
    await shows(page.getByRole('alert'), 'There is no message');

    await rig.reload({ tenants: { acme: { key: 'another-key-for-tests-01' } } });
    await shows(main(page), 'That key is not valid');
    expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  });

  test('a key in the address signs in, leaves the address, and lasts until signing out', async () => {
    const rig = await startRig({ adminKey: 'a+key/with=odd&characters' });
    const page = await openAs(rig, 'a+key/with=odd%26characters');
    await shows(card(page, 'Slots'), 'of 512');
    expect(page.url()).toBe(`${rig.sender.url}/`);
    await page.reload();
    await follow(page, 'Tenants');
    await shows(main(page), /acme[\s\S]*bank/);
    await follow(page, 'Messages');
    await shows(main(page), 'No messages yet');
    await press(page, 'Sign out');
    await page.reload();
    await shows(main(page), 'Sign in');
  });

  test('a message is found and explained, with its markup as text', async () => {
    const rig = await startRig();
    await rig.sender.recordInbound({ number: 'shop', from: person(1) });
    const reply = await rig.until(await rig.send({ content: text(MARKUP), metadata: { note: MARKUP } }), 'accepted');
    await rig.sendMany(60);
    const page = await openAs(rig, ADMIN_KEY);
    await follow(page, 'Messages');
    await follow(page, 'Older');
    await expect.poll(() => recipientsListed(page)).toHaveLength(11);
    await field(page, 'State').selectOption('failed');
    await press(page, 'Search');
    await shows(main(page), 'No messages match');
    await field(page, 'State').selectOption('');
    for (const find of [reply.providerId, person(1)]) {
      await field(page, 'Recipient or id').fill(find);
      await press(page, 'Search');
      await expect.poll(() => recipientsListed(page)).toEqual([person(1)]);
    }

    await follow(page, person(1));
    const { body: explanation } = await rig.http('GET', `/v1/messages/${reply.id}/explain`);
    for (const sentence of [explanation.whyLane, explanation.whySlot, ...explanation.timeline.map((step) => step.text)])
      await shows(main(page), sentence);
    await shows(card(page, 'Details'), MARKUP);
    expect(await page.locator('#injected').count()).toBe(0);
  });

  test('a template whose client wrote null for its unused parts is shown', async () => {
    const rig = await startRig();
    for (const components of [null, [{ type: 'body', parameters: null }]]) {
      const { id } = await rig.send({
        content: { type: 'template', template: { ...template().template, components } },
      });
      const page = await openAs(rig, ACME_KEY);
      await shows(card(page, 'Busiest numbers'), 'shop');
      await page.goto(`${rig.sender.url}/#/messages/${id}`);
      await shows(card(page, 'Details'), 'Template offer');
    }
  });

  test('a hidden tab stops polling, and starts again when it is shown', async () => {
    const rig = await startRig();
    const page = await openAs(rig, ADMIN_KEY, { before: (tab) => tab.clock.install() });
    await shows(card(page, 'Campaigns under way'), 'None just now');
    const setHidden = (hidden) =>
      page.evaluate((value) => {
        Object.defineProperty(document, 'hidden', { value, configurable: true });
        document.dispatchEvent(new Event('visibilitychange'));
      }, hidden);
    await setHidden(true);
    const asked = [];
    await page.clock.runFor(5000);
    page.on('request', (request) => asked.push(new URL(request.url()).pathname));
    await page.clock.runFor(60_000);
    expect(asked).toEqual([]);
    await setHidden(false);
    await expect.poll(() => asked).toContain('/v1/status');
  });

  test('the demo’s visitor sends a reply, pauses the campaign and makes the provider throttle', async () => {
    const demo = spawn(process.execPath, [...COMMAND, 'demo', '--duration', '60s'], {
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const closed = once(demo, 'close');
    onTestFinished(() => demo.kill() && closed);
    const address = await new Promise((resolve) =>
      createInterface(demo.stdout).on('line', (line) => /#key=/.test(line) && resolve(/http:[!-~]+/.exec(line)[0])),
    );
    const page = await open(address);
    await press(page, 'Send a reply');
    await shows(card(page, 'Demo'), /Your reply waited [\d.,]+\sm?s/);
    await press(page, 'Make the provider throttle');
    await shows(card(page, 'Busiest numbers'), 'Throttled to');
    await shows(card(page, 'Alerts'), 'The provider is throttling shared');
    await press(page, 'Stop the throttling');
    await shows(card(page, 'Demo'), 'Make the provider throttle');
    await press(page, 'Pause the campaign');
    await shows(card(page, 'Campaigns under way'), 'Paused');
    await shows(card(page, 'Throughput'), /Interactive\s+\d/);
    await follow(page, 'See why');
    await shows(card(page, 'Why it went this way'), 'Interactive');
  });
});
