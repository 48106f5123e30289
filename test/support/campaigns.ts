import { buffer } from 'node:stream/consumers';
import Papa from 'papaparse';
import { expect } from 'vitest';
import { person, range } from './rig.js';

/** A template whose body is filled from these columns. */
export const offer = (columns = ['name'], language = 'en_GB') => ({
  type: 'template',
  template: {
    name: 'offer',
    language: { code: language },
    components: [{ type: 'body', parameters: columns.map((column) => ({ type: 'text', text: `{{${column}}}` })) }],
  },
});

/** How the provider lists that template. */
export const OFFER = { name: 'offer', language: 'en_GB', components: [{ type: 'BODY', text: 'Hello {{1}}' }] };

export const listOf = (count, from = 0) =>
  `phone,name\n${range(count, from)
    .map((index) => `${person(index)},Name ${index}\n`)
    .join('')}`;

/** For a rig or a world. `list` is a file's text, or a number of rows. */
export async function draft({ sender }, list = undefined, fields = {}) {
  const { id } = await sender.createCampaign({
    tenant: 'acme',
    name: 'Spring',
    from: 'shop',
    content: offer(),
    ...fields,
  });
  if (list !== undefined) await sender.addRecipients(id, typeof list === 'number' ? listOf(list) : list);
  return id;
}

export async function launch(rig, list, fields = {}) {
  const id = await draft(rig, list, fields);
  await rig.sender.startCampaign(id);
  return id;
}

const sum = (tally) => Object.values(tally).reduce((total, n) => total + n, 0);

/** Every look at a campaign also checks that it adds up. */
export function addingUp(campaign) {
  expect(sum(campaign.counts)).toBe(campaign.total);
  expect(sum(campaign.reasons)).toBe(campaign.counts.failed + campaign.counts.skipped);
  return campaign;
}

export const look = async ({ sender }, id) => addingUp(await sender.getCampaign(id));

export async function reaches(rig, id, expected) {
  await expect.poll(() => look(rig, id)).toMatchObject(typeof expected === 'string' ? { state: expected } : expected);
  return look(rig, id);
}

export async function reportOf({ sender }, id, query = undefined) {
  const text = new TextDecoder().decode(await buffer(await sender.campaignReport(id, query)));
  return Papa.parse(text, { header: true, skipEmptyLines: true }).data;
}

export const recipientsOf = (requests) => requests.map(({ to }) => to).sort();
export const people = (count, from = 0) => range(count, from).map(person);
