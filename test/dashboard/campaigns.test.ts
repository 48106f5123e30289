import { mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text as readText } from 'node:stream/consumers';
import type { Route } from 'playwright-core';
import { describe, expect, onTestFinished, test } from 'vitest';
import { contentOf, parametersOf, suggestedColumn, valuesIn } from '../../src/dashboard/campaigns/new/parameters.js';
import { card, field, follow, hasBrowser, MARKUP, main, press, shareBrowser, shows } from '../support/browser.js';
import { freePort } from '../support/programs.js';
import { ACME_KEY, ADMIN_KEY, range, SHOP_ID, startRig, template, WABA_ID } from '../support/rig.js';

const WORKBOOK = join(import.meta.dirname, '../campaigns/recipients/libreoffice.xlsx');
const CONTINUE = 'Continue to the review';

const OFFER = { name: 'offer', language: 'en_GB', components: [{ type: 'BODY', text: 'Hello {{1}}, it is on.' }] };
const INVOICE = {
  name: 'invoice',
  language: 'en_GB',
  category: 'UTILITY',
  components: [
    { type: 'HEADER', format: 'IMAGE' },
    { type: 'BODY', text: 'Dear {{1}}, the total of *{{2}}* is due {{3}}. {{4}} thanks you.' },
    { type: 'FOOTER', text: 'Accounts' },
    {
      type: 'BUTTONS',
      buttons: [
        { type: 'QUICK_REPLY', text: 'Paid' },
        { type: 'URL', text: 'Pay', url: 'https://shop.example/order/{{1}}' },
      ],
    },
  ],
};

const mobile = (index) => `+447400${String(index).padStart(6, '0')}`;
const csv = (name, ...lines) => ({ name, mimeType: 'text/csv', buffer: Buffer.from(lines.join('\n')) });
const greeting = (name = '{{name}}') => ({
  type: 'template',
  template: { ...template().template, components: [{ type: 'body', parameters: [{ type: 'text', text: name }] }] },
});

const doubleClick = (page, name) => page.getByRole('button', { name, exact: true }).dblclick();
const choose = (page, file) => field(page, 'File of recipients').setInputFiles(file);
const parameter = (page, name) => page.getByRole('group', { name, exact: true });
const bubble = (page) => page.getByRole('figure', { name: 'Preview' });
const campaignsOf = async (rig) => (await rig.sender.listCampaigns()).data;
const namesSent = (rig) => rig.mock.accepted.map(({ body }) => body.template.components[0].parameters[0].text);

async function startShop(changes = {}, templates = [OFFER]) {
  const rig = await startRig({ numbers: { shop: { wabaId: WABA_ID, ...changes } } }, { templates });
  await rig.learnt();
  return rig;
}

async function draft(rig, name, rows, fields = {}) {
  const { id } = await rig.sender.createCampaign({
    tenant: 'acme',
    from: 'shop',
    name,
    content: greeting(),
    ...fields,
  });
  await rig.sender.addRecipients(id, ['phone,name', ...rows].join('\n'));
  return id;
}

const people = (count) => range(count).map((index) => `${mobile(index)},N${index}`);

/** Gives the request that `act` makes, before it has reached the server. */
async function holding(page, method, path, act) {
  let held = undefined as Route | undefined;
  await page.route(path, (route) => {
    if (held || route.request().method() !== method) return route.fallback();
    held = route;
  });
  await act();
  await expect.poll(() => held !== undefined).toBe(true);
  return held;
}

/** The server does what `act` asks for, and the page never hears of it. */
async function losingAnswer(...request) {
  const route = await holding(...request);
  await route.fetch();
  await route.abort();
}

async function reportOf(page) {
  const [report] = await Promise.all([page.waitForEvent('download'), press(page, 'Download report')]);
  return (await readText(await report.createReadStream())).trim().split('\n');
}

test('the form’s content fits a template of each shape, and gives its values back', async () => {
  const body = (text) => ({ type: 'BODY', text });
  const buttons = (...list) => ({ type: 'BUTTONS', buttons: list });
  const templates = [
    [{ type: 'HEADER', format: 'LOCATION' }, body('Use code {{2}}, {{1}}: yes, {{2}}.')],
    [
      { type: 'HEADER', format: 'TEXT', text: 'For {{first_name}}' },
      body('In {{city}}'),
      buttons({ type: 'QUICK_REPLY', text: 'No' }, { type: 'COPY_CODE' }),
    ],
  ].map((components, index) => ({ name: `shape_${index}`, language: 'en_GB', components }));
  const file = { columns: ['Last name', 'First Name', 'Town', 'Promo code'], rows: [] };
  const suggested = (each) =>
    Object.fromEntries(parametersOf(each).map((one) => [one.key, suggestedColumn(one, file)]));
  expect(templates.map(suggested)).toEqual([
    { 'body.2': 'Promo code' },
    { 'header.first_name': 'First Name', 'button.1': 'Promo code' },
  ]);

  const rig = await startShop({}, templates);
  for (const each of templates) {
    const values = Object.fromEntries(parametersOf(each).map(({ key }, index) => [key, String(index)]));
    const content = contentOf(each, values);
    expect(valuesIn(content.template.components)).toEqual(values);
    await rig.until(await rig.send({ content }), 'accepted');
  }
});

describe.skipIf(!hasBrowser)('campaigns in a browser', () => {
  const open = shareBrowser();

  async function openAt(rig, address, { key = ACME_KEY, ...options } = {}) {
    const page = await open(`${rig.sender.url}/#key=${key}`, options);
    await follow(page, 'Campaigns');
    await page.goto(`${rig.sender.url}/#/campaigns${address}`);
    return page;
  }

  test('a workbook is uploaded once, and tested and sent once, through lost answers and reloads', async () => {
    const rig = await startShop({}, [INVOICE, { ...OFFER, status: 'PENDING' }]);
    const page = await openAt(rig, '/new');
    await losingAnswer(page, 'POST', /campaigns$/, () => choose(page, WORKBOOK));
    await shows(page.getByRole('alert'), 'nothing will be done twice');
    await page.reload();
    const uploads = [];
    page.on('request', (request) => {
      if (request.method() === 'PUT' || /recipients\?(?!.*fromFile)/.test(request.url())) uploads.push(request.url());
    });
    await choose(page, WORKBOOK);
    await field(page, 'Template').selectOption('invoice (en_GB)');
    expect(await field(page, 'Template').innerText()).not.toMatch('offer');
    await parameter(page, 'Body {{2}}').getByRole('combobox').selectOption('Total');
    await field(page, 'Took').check();
    // The field that is missing is shown, and nothing is checked.
    await press(page, CONTINUE);
    expect(await field(page, 'Link').evaluate((input) => input === document.activeElement)).toBe(true);
    await field(page, 'Link').fill('https://shop.example/logo.png');
    await field(page, 'Text').fill('Acme');
    await page.reload();
    const wording = 'Dear Zoë, the total of $1,234.50 is due 2026-03-04. Acme thanks you.';
    for (const part of [wording, 'logo.png', 'Accounts', 'Paid', 'order/00123']) await shows(bubble(page), part);
    expect(await bubble(page).locator('p b').innerText()).toBe('$1,234.50');

    await losingAnswer(page, 'POST', /recipients/, () => press(page, CONTINUE));
    await shows(page.getByRole('alert'), 'nothing will be done twice');
    await doubleClick(page, CONTINUE);
    for (const fact of [/2 will be sent/, /2 utility messages/, /Singapore 1/, /Unusable: Total[\s\S]*#DIV\/0!/])
      await shows(card(page, 'Review'), fact);
    await shows(bubble(page), wording);
    await field(page, 'Row').fill('6');
    await shows(card(page, 'Message'), 'Row 6 was left out');
    await press(page, 'First');
    await press(page, 'Next');
    await shows(bubble(page), 'Dear 李明');

    await field(page, 'Your number').fill('12');
    await press(page, 'Send a test');
    await shows(card(page, 'Message').getByRole('alert'), '“Your number”');
    await field(page, 'Your number').fill(mobile(9));
    await losingAnswer(page, 'POST', /test$/, () => press(page, 'Send a test'));
    await shows(card(page, 'Message').getByRole('alert'), 'nothing will be done twice');
    await doubleClick(page, 'Send a test');
    await shows(card(page, 'Message'), `Test to ${mobile(9)}: accepted`);

    await page.reload();
    await losingAnswer(page, 'POST', /start$/, () => doubleClick(page, 'Start sending to 2 recipients'));
    await page.reload();
    await shows(card(page, 'Progress'), /Finished[\s\S]*2 sent/);
    await shows(card(page, 'Left out of the file'), '#DIV/0!');
    const [header, ...lines] = await reportOf(page);
    expect(header).toMatch('Took');
    expect(lines).toEqual(
      [/accepted.*255:10:10/, /accepted.*25:30:00/, /rejected/].map((line) => expect.stringMatching(line)),
    );
    expect(rig.mock.accepted.map(({ to }) => to).sort()).toEqual([mobile(9), '+447400123451', '+6591234567']);
    expect(await campaignsOf(rig)).toMatchObject([{ name: 'libreoffice' }]);
    expect(uploads).toHaveLength(1);
  });

  test('a file is replaced, mended and reviewed, and Back cannot edit what is starting', async () => {
    const rig = await startShop();
    await rig.http('POST', '/v1/opt-outs', { from: 'shop', contacts: [mobile(4)] });
    const folder = mkdtempSync(join(tmpdir(), 'fairlane-list-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const path = join(folder, 'customers.csv');
    const rows = [
      `${mobile(1)},${MARKUP}`,
      '07400 000002,Zoë',
      `${mobile(1)},Again`,
      `${mobile(3)},`,
      `${mobile(4)},Ola`,
    ];
    writeFileSync(path, ['reach,First name', ...rows, 'call me,Sam'].join('\n'));

    const page = await openAt(rig, '/new', { timezoneId: 'Asia/Tokyo', locale: 'en-GB' });
    await holding(page, 'PUT', /file/, () => choose(page, csv('wrong.csv', 'phone', mobile(8))));
    await choose(page, path);
    expect(await field(page, 'Campaign name').inputValue()).toBe('customers');
    await field(page, 'Campaign name').fill(MARKUP);
    await field(page, 'Template').selectOption('offer (en_GB)');
    await press(page, CONTINUE);
    await shows(page.getByRole('alert'), 'Name one in “Phone column”');
    await field(page, 'Phone column').selectOption('reach');
    await press(page, CONTINUE);
    for (const fact of [/1 will be sent/, /Repeated\s+1/, /Opted out\s+1/, 'fill in “Country”', 'call me'])
      await shows(card(page, 'Review'), fact);

    writeFileSync(path, ['reach,First name', ...rows, `${mobile(5)},Sam`].join('\n'));
    utimesSync(path, 1, 1);
    await follow(page, 'Edit');
    await field(page, 'Country').fill('GB');
    await field(page, 'If the cell is empty').fill('friend');
    await press(page, CONTINUE);
    await shows(page.getByRole('alert'), 'customers.csv has changed since you chose it. Choose it again.');
    await choose(page, path);
    await press(page, CONTINUE);
    await shows(card(page, 'Review'), /4 will be sent[\s\S]*code was put before 1 number/);

    async function reschedule(fields) {
      await press(page, 'Change');
      for (const [label, value] of Object.entries(fields)) await field(page, label).fill(value);
      expect(await page.getByRole('button', { name: /^Start/ }).count()).toBe(0);
      await press(page, 'Save');
    }
    await reschedule({
      'Not before': '2099-03-01T06:00',
      'Each day from': '09:00',
      Until: '17:00',
      Deadline: '2099-02-01T00:00',
    });
    await shows(page.getByRole('alert'), '“Deadline” is not after “Not before”');
    await field(page, 'Deadline').fill('');
    await press(page, 'Save');
    await shows(card(page, 'Review'), /Starts\s+1 Mar 2099, 09:00/);
    await reschedule({ 'Not before': '2020-01-01T00:00', 'Each day from': '', Until: '' });
    await shows(card(page, 'Review'), /Starts\s+At once[\s\S]*start time has passed/);
    expect(rig.mock.accepted).toEqual([]);

    const start = await holding(page, 'POST', /start$/, () => press(page, 'Start sending to 4 recipients'));
    await page.goBack();
    await shows(card(page, 'Review'), 'Starting…');
    expect(await main(page).innerText()).not.toMatch(/Edit|Change|Delete/);
    await start.continue();
    await shows(card(page, 'Progress'), /4 sent[\s\S]*Skipped\s1/);
    expect(namesSent(rig).sort()).toEqual([MARKUP, 'Sam', 'Zoë', 'friend']);
    expect(await page.locator('#injected').count()).toBe(0);
  });

  test('a repeat must be confirmed, and a draft is found, edited elsewhere and deleted', async () => {
    const rig = await startShop();
    const [first, second] = [await draft(rig, 'Monday', people(2)), await draft(rig, 'Again', people(2))];
    await draft(rig, 'Stray', people(1), { content: greeting('all of you') });
    const page = await openAt(rig, `/${second}`);
    await shows(card(page, 'Review'), '2 will be sent');
    await rig.sender.startCampaign(first);
    await press(page, 'Start sending to 2 recipients');
    await shows(card(page, 'Review'), 'Monday has the same message');
    expect(await main(page).innerText()).not.toMatch('allowRepeat');
    expect(await rig.sender.getCampaign(second)).toMatchObject({ state: 'draft' });
    await press(page, 'Start anyway');
    await press(page, 'Send it again');
    await expect.poll(() => rig.mock.accepted).toHaveLength(4);

    const listed = () => page.getByRole('table').getByRole('link').allInnerTexts();
    await follow(page, 'Campaigns');
    await field(page, 'Name or id').fill('mon');
    await press(page, 'Search');
    await expect.poll(listed).toEqual(['Monday']);
    await field(page, 'Name or id').fill('');
    await field(page, 'State').selectOption('draft');
    await press(page, 'Search');
    await expect.poll(listed).toEqual(['Stray']);
    await follow(page, 'Stray');
    await follow(page, 'Edit');
    await choose(page, csv('other.csv', 'phone,name', ...people(3)));
    await shows(bubble(page), 'Hello all of you');

    await holding(page, 'PUT', /file/, () => choose(page, csv('last.csv', 'phone', mobile(1))));
    await page.reload();
    await press(page, 'Delete');
    await losingAnswer(page, 'DELETE', /cmp_\w+$/, () => press(page, 'Delete draft'));
    await follow(page, 'Campaigns');
    await expect.poll(listed).toEqual(['Again', 'Monday']);
  });

  test('on a phone, a campaign is slowed, paused and cancelled, and the rest get a mended message', async () => {
    const rig = await startShop();
    const id = await draft(rig, `${MARKUP}${'W'.repeat(100)}`, people(60), { rate: 0.01 });
    await rig.sender.startCampaign(id);
    const page = await openAt(rig, '', { key: ADMIN_KEY, viewport: { width: 360, height: 740 }, colorScheme: 'dark' });
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth);
    await shows(main(page), /\d of 60 sent/);
    expect(await overflow()).toBe(0);
    await page.getByRole('table').getByRole('link').click();
    await shows(card(page, 'Progress'), 'limited by its own rate');
    await press(page, 'Change');
    await field(page, 'Messages a second').fill('0.02');
    expect(await overflow()).toBe(0);
    await press(page, 'Save');
    await shows(card(page, 'Timing and rate'), 'At most 0.02 a second');
    await doubleClick(page, 'Pause');
    await shows(card(page, 'Progress'), 'Paused by the admin');
    await press(page, 'Resume');
    await shows(card(page, 'Progress'), 'Running');

    await holding(page, 'GET', /report/, () => press(page, 'Download report'));
    await press(page, 'Cancel');
    await press(page, 'Go back');
    expect(await rig.sender.getCampaign(id)).toMatchObject({ state: 'running' });
    await press(page, 'Cancel');
    await press(page, 'Cancel campaign');
    await shows(card(page, 'Progress'), 'Cancelled');
    const sent = rig.mock.accepted.length;
    await shows(card(page, 'Progress'), new RegExp(`\\b${sent} sent, of 60[\\s\\S]*Skipped\\s${60 - sent}`));

    await follow(page, 'Write a follow-up');
    await parameter(page, 'Body {{1}}').getByRole('combobox').selectOption('');
    await field(page, 'Text').fill('again');
    expect(await overflow()).toBe(0);
    await losingAnswer(page, 'POST', /campaigns$/, () => press(page, CONTINUE));
    await page.reload();
    await press(page, CONTINUE);
    await shows(bubble(page), 'Hello again');
    expect(await overflow()).toBe(0);
    await press(page, `Start sending to ${60 - sent} recipients`);
    await shows(card(page, 'Progress'), 'Finished');
    expect(rig.mock.accepted.map(({ to }) => to).sort()).toEqual(range(60).map(mobile));
    expect(await campaignsOf(rig)).toHaveLength(2);
  });

  test('failures come first, a protective pause and a hold are explained, and a retry leads to a funnel', async () => {
    const rig = await startShop();
    await rig.reload({ autoPause: { sample: 10 } });
    rig.mock.intercept(() => ({ error: 131047 }));
    const id = await draft(rig, 'Sale', people(40), { rate: 20 });
    await rig.sender.startCampaign(id);
    const page = await openAt(rig, `/${id}`);
    await shows(main(page), /(\d+) of \1 messages failed[\s\S]*to protect the number: nearly all[\s\S]*Progress/);

    rig.mock.intercept();
    await losingAnswer(page, 'POST', /retry$/, () => page.getByRole('button', { name: /^Retry \d+/ }).dblclick());
    await press(page, 'Dismiss');
    await rig.sender.updateCampaign(id, { rate: null });
    await press(page, 'Resume');
    await shows(card(page, 'Progress'), '40 sent');
    const { accepted } = rig.mock;
    expect(accepted).toHaveLength(40);
    for (const [index, entry] of accepted.slice(0, 10).entries())
      await rig.mock.postStatus(entry, index < 4 ? 'read' : 'delivered');
    const answers = [{ button: { text: MARKUP }, quote: accepted[0].wamid }, { text: 'Thanks' }, { text: 'STOP' }];
    for (const [index, answer] of answers.entries())
      await rig.mock.customerWrites({ phoneNumberId: SHOP_ID, from: accepted[index].to, ...answer });
    const steps = ['Rows 40', 'Recipients 40', 'Sent 40', 'Delivered 10 25%', 'Read 4 10%', 'Replied 3 7%'];
    const funnel = async () => (await card(page, 'Funnel').getByRole('list').innerText()).replace(/\s+/g, ' ');
    await expect.poll(funnel).toBe([...steps, 'Tapped a button 1 2%', `${MARKUP} 1 2%`, 'Opted out 1 2%'].join(' '));

    await field(page, 'Those who').selectOption('unread');
    const list = await holding(page, 'GET', /v1\/templates/, () => follow(page, 'Write a follow-up'));
    await shows(field(page, 'Template'), 'Loading');
    expect(await main(page).innerText()).not.toMatch(CONTINUE);
    await list.fallback();
    await press(page, CONTINUE);
    await shows(card(page, 'Review'), '36 will be sent');
    rig.mock.intercept(() => ({ error: 190 }));
    await press(page, 'Start anyway');
    await press(page, 'Send it again');
    await shows(main(page), /token[\s\S]*Progress/);
  });

  test('a template is typed where the provider lists none, with an attachment, and its file outlives a restart', async () => {
    const rig = await startRig({ listen: `127.0.0.1:${await freePort()}` }, { lookUpFault: 200 });
    const page = await openAt(rig, '/new');
    await choose(page, csv('list.csv', 'phone,Customer name', `${mobile(1)},Zoë`));
    await field(page, 'Template name').fill('offer');
    await field(page, 'Language').fill('en_GB');
    await field(page, 'Header').selectOption('document');
    await field(page, 'Body').fill('Hello {{name}}');
    await field(page, 'Or attach a file').setInputFiles({
      name: 'a.pdf',
      mimeType: 'application/pdf',
      buffer: Buffer.from('%PDF'),
    });
    await expect.poll(() => field(page, 'Link').inputValue()).toMatch('med_');
    await rig.restart();
    await press(page, CONTINUE);
    await press(page, 'Start sending to 1 recipient');
    await shows(card(page, 'Progress'), '1 sent');
    expect(rig.mock.accepted[0].body.template.components).toEqual([
      { type: 'header', parameters: [{ type: 'document', document: { id: rig.mock.uploads[0].id } }] },
      { type: 'body', parameters: [{ type: 'text', text: 'Zoë', parameter_name: 'name' }] },
    ]);
  });
});
