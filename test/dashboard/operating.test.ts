import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { STORE_DAMAGED } from '../../src/monitor/alerts.js';
import { card, field, follow, hasBrowser, MARKUP, main, press, shareBrowser, shows } from '../support/browser.js';
import {
  ADMIN_KEY,
  BANK_KEY,
  EVENT_SECRET,
  person,
  SHOP_ID,
  startReceiver,
  startRig,
  template,
  text,
} from '../support/rig.js';

const button = (within, name) => within.getByRole('button', { name, exact: true });
const row = (page, name) => page.getByRole('row', { name });
const isPost = (route) => route.request().method() !== 'GET';

/** The next such change reaches fairlane, and its answer never reaches the page. */
const loseAnswer = (page, url) => page.route(url, (route) => route.fetch().then(() => route.abort()), { times: 1 });

describe.skipIf(!hasBrowser)('an operator in a browser', () => {
  const open = shareBrowser();
  const openAs = (rig, key, options) => open(`${rig.sender.url}/#key=${key}`, options);

  test('sees trouble first, in words, and mends it from there', async () => {
    const receiver = await startReceiver(() => 500);
    const rig = await startRig({ tenants: { acme: { events: { url: receiver.url, secret: EVENT_SECRET } } } });
    await rig.learnt();
    rig.mock.intercept(() => 'cut');
    await rig.until(await rig.send({ to: person(2) }), 'unknown');
    rig.mock.intercept(({ phoneNumberId }) => ({ error: phoneNumberId === SHOP_ID ? 131047 : 190 }));
    await rig.sendMany(12, { content: text() });
    await rig.send({ tenant: 'bank', from: 'desk' });
    await rig.mock.numberEvent({ phoneNumberId: SHOP_ID, quality: 'RED' });

    const page = await openAs(rig, ADMIN_KEY);
    const alerts = card(page, 'Alerts');
    await shows(alerts.getByRole('alert').first(), /12 of 12 messages on shop failed.*Send a template.*acme/s);
    await alerts.getByText(/^\d more$/).click();
    for (const words of [
      /access token is not valid.*Put a new token.*Reload the settings/s,
      'quality of number shop red',
      'not known whether 1 message arrived',
      /events of acme are behind.*500/s,
    ])
      await shows(alerts, words);
    await shows(row(page, /desk/), 'Held');
    await shows(row(page, /shop/), /Failing.*100%/s);
    expect(await main(page).innerText()).not.toMatch(/[a-z]_[a-z]/);

    const { body: status } = await rig.http('GET', '/v1/status');
    const damage = { kind: 'store_damaged', message: STORE_DAMAGED, since: status.at };
    await page.route('**/v1/status*', (route) =>
      route.fulfill({ json: { ...status, alerts: [...status.alerts, damage] } }),
    );
    await shows(alerts.getByRole('alert').first(), 'Restore a backup');
    await page.unrouteAll();

    rig.mock.intercept();
    await follow(page, 'See the failed');
    await shows(main(page), 'Over 24 hours since the customer wrote');
    await follow(page, person(1000));
    await shows(main(page).getByRole('alert'), 'Send a template');
    await press(page, 'Retry');
    await press(page, 'Retry it');
    await shows(card(page, 'Timeline'), /queued again.*accepted it/s);
    await page.goBack();
    await follow(page, person(1001));
    await shows(main(page), 'It failed (“Over 24 hours');
    await rig.sender.retryMessages({ to: person(1001) });
    await shows(card(page, 'Timeline'), 'accepted it');

    await page.goBack();
    await press(page, 'Retry the failed');
    await shows(page.getByRole('dialog'), /Retry 10 failed messages\?.*of acme, on shop/s);
    await loseAnswer(page, '**/v1/messages/retry');
    await press(page, 'Retry 10 messages');
    await shows(card(page, 'Results'), 'Retry 10 messages: No answer came');
    await shows(main(page), 'No messages match');
    await expect.poll(() => rig.all({ tenant: 'acme', state: 'accepted' })).toHaveLength(12);

    await follow(page, 'Overview');
    await shows(card(page, 'Results'), 'may or may not have been done');
    await page.goto(`${rig.sender.url}/#/messages?state=unknown`);
    await press(page, 'Retry the unknown');
    await shows(page.getByRole('dialog'), /Retry 1 unknown message\?.*twice/s);
  });

  test('stops a wrong batch on a slow link, with no action dropped or doubled', async () => {
    const rig = await startRig({ numbers: { shop: { rate: 1 } } });
    const pauses = async () => (await rig.sender.listPauses()).data;
    const page = await openAs(rig, ADMIN_KEY, { timezoneId: 'Asia/Tokyo', locale: 'en-GB' });
    await follow(page, 'Tenants');
    // The second click lands on Resume.
    await button(row(page, /acme/), 'Pause').click();
    await button(row(page, /acme/), 'Resume').dispatchEvent('click', { detail: 2 });
    await rig.sendMany(600);
    const later = await rig.send({ tenant: 'bank', sendAt: '2099-01-01T00:00:00Z', ttl: '1h' });
    await shows(row(page, /acme/), /Paused.*600/s);
    expect(await pauses()).toMatchObject([{ tenant: 'acme', number: null }]);

    await page.route('**/v1/**', (route) => sleep(isPost(route) ? 600 : 200).then(() => route.continue()));
    await follow(page, 'Numbers');
    await button(row(page, /shop/), 'Pause').focus();
    for (const key of ['Enter', 'Enter', 'Enter']) await page.keyboard.press(key);
    await button(row(page, /desk/), 'Pause').click();
    await follow(page, 'Messages');
    await expect.poll(async () => (await pauses()).map(({ number }) => number)).toEqual([null, 'shop', 'desk']);
    await field(page, 'Tenant').fill('acme');
    await press(page, 'Search');
    await press(page, 'Cancel the queued');
    await shows(page.getByRole('dialog'), 'Cancel 600 queued messages?');
    const uncounted = await rig.send();
    await press(page, 'Cancel 600 messages');
    await shows(card(page, 'Results'), '600 messages cancelled.');
    await page.unrouteAll({ behavior: 'wait' });
    expect((await rig.all({ state: 'queued' })).map(({ id }) => id)).toEqual([uncounted.id, later.id]);

    await page.goto(`${rig.sender.url}/#/messages/${later.id}`);
    await shows(main(page), 'until 1 Jan 2099, 09:00');
    await press(page, 'Cancel');
    await press(page, 'Cancel it');
    await shows(main(page), 'skipped because it was cancelled');

    await follow(page, 'Overview');
    await loseAnswer(page, '**/v1/pauses');
    await press(page, 'Pause everything');
    await press(page, 'Pause it all');
    await shows(card(page, 'Alerts'), 'paused for all messages.');
    await rig.sender.pause();
    await page.reload();
    for (const left of [4, 3, 2, 0]) {
      await button(card(page, 'Alerts'), 'Resume').first().click();
      await expect.poll(pauses).toHaveLength(left);
      await expect.poll(() => button(card(page, 'Alerts'), 'Resume').count()).toBe(Math.max(0, left - 1));
    }
    await rig.until(uncounted, 'accepted');
    expect(rig.mock.accepted).toHaveLength(1);

    await follow(page, 'Audit');
    await shows(row(page, /Cancel messages/), /The admin.*acme.*Count: 600/s);
  });

  test('makes a key that can only read, which sees a conversation and usage, and leaves nothing behind', async () => {
    const rig = await startRig({ tenants: { acme: { defaultCountry: 'GB' } } }, { statuses: ['sent', 'delivered'] });
    await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: person(123), text: `Where is it? ${MARKUP}` });
    rig.mock.intercept(({ body }) => ({ silent: body.type === 'text' }));
    await rig.until(await rig.send({ to: person(123), content: text('On its way.') }), 'accepted');
    await rig.mock.postStatus(rig.mock.accepted[0], 'delivered', { pricing: { billable: false } });
    for (const sent of await rig.sendMany(3)) await rig.until(sent, 'delivered');
    await rig.until(await rig.send({ tenant: 'bank', from: 'desk', content: template() }), 'delivered');
    await rig.sender.eraseContact({ tenant: 'acme', contact: person(1000) });
    await rig.sender.pause({ tenant: 'acme', note: MARKUP });

    const admin = await openAs(rig, ADMIN_KEY);
    await follow(admin, 'Tenants');
    await follow(admin, 'acme');
    await field(admin, 'Label').fill('Support desk');
    await field(admin, 'It may').selectOption('Only read');
    await button(admin, 'Make a key').dblclick();
    const key = await admin.getByText(/^flk_/).innerText();
    expect((await rig.sender.listKeys('acme')).data).toMatchObject([{ label: 'Support desk', role: 'read' }]);

    const page = await openAs(rig, key, { viewport: { width: 360, height: 740 } });
    async function showsOnlyToRead(words) {
      await shows(main(page), words);
      expect(
        await main(page)
          .getByRole('button', { name: /Pause|Resume|Cancel|Retry/ })
          .count(),
      ).toBe(0);
      expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth)).toBe(0);
      expect(await page.locator('#injected').count()).toBe(0);
    }
    await showsOnlyToRead(`“${MARKUP}” Only the admin can end this pause.`);
    await follow(page, 'Audit');
    await showsOnlyToRead('Create key');
    await follow(page, 'Usage');
    await showsOnlyToRead(/3 billable, of 4.*Marketing\s3.*Service\s1/s);
    const [file] = await Promise.all([page.waitForEvent('download'), press(page, 'Download CSV')]);
    expect(await readText(await file.createReadStream())).toMatch(/,acme,shop,marketing,\w*,3,3/);
    await follow(page, 'Messages');
    await follow(page, 'An erased person');
    await showsOnlyToRead('Its content has been erased.');
    for (const [label, typed] of [
      ['Recipient or id', '07700 900123'],
      ['Recipient or id', '0044 7700 900123'],
      ['Number', '07700 900123'],
    ]) {
      await follow(page, 'Messages');
      await showsOnlyToRead(person(1001));
      await field(page, label).fill(typed);
      await press(page, 'Search');
      await expect.poll(() => main(page).getByRole('link').allInnerTexts()).toEqual([person(123)]);
    }
    await follow(page, person(123));
    await showsOnlyToRead(/Any message can go until.*Where is it\? <img.*On its way\./s);

    await press(admin, 'Revoke');
    await press(admin, 'Revoke it');
    await expect.poll(() => main(admin).innerText()).not.toMatch(/flk_|Support desk/);
    await shows(main(page), 'That key is not valid');
    await field(page, 'API key').fill(BANK_KEY);
    await press(page, 'Sign in');
    for (const step of [() => {}, () => page.goBack()]) {
      await step();
      await shows(card(page, 'Busiest numbers'), 'desk');
      expect(page.url() + (await page.content())).not.toMatch(/900123|msg_|acme/);
    }
  });
});
