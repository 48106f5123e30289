import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { scratchFolder } from '../support/store.js';
import { PROGRAMS, ROOT } from './pages.js';

// Each `@ts-expect-error` is itself an error if the line below it compiles.
const PROGRAM = `
import { type Event, type PostedEvents, type Sender, type SendRequest, untypedContent } from 'fairlane';
declare const sender: Sender;
const to = { from: 'shop', to: '+447700900123' };
const language = { code: 'en' };
const components = [{ type: 'body', parameters: [{ type: 'text', text: 'Ana' }] }] as const;
const request: SendRequest = { ...to, content: { type: 'template', template: { name: 'a', language, components } } };
sender.sendBatch([request, { ...to, content: untypedContent({ type: 'poll', poll: {} }) }]);
sender.send({ ...to, content: { type: 'audio', audio: { id: 'med_1', voice: true }, context: { message_id: 'a' } } });
// @ts-expect-error
sender.send({ ...to, content: { type: 'tempalte', template: { name: 'a', language } } });
// @ts-expect-error
sender.sendBatch([{ ...to, content: { type: 'template', template: { name: 'a', language, componets: [] } } }]);
// @ts-expect-error
sender.createCampaign({ name: 'Sale', from: 'shop', content: { type: 'template', template: { name: 'a', language: 'en' } } });
// @ts-expect-error
sender.send({ ...request, fallback: { type: 'text', text: { body: 'a' } } });

sender.on('event', (event) => {
  if (event.type === 'inbound') event.data.inReplyTo satisfies unknown;
  if (event.type === 'message.failed') (event satisfies Event<'message.failed'>).data.reason?.trim();
  // @ts-expect-error
  if (event.type === 'inbound') event.data.attempts;
  // @ts-expect-error
  if (event.type === 'message.red') event.tenant;
});
declare const posted: PostedEvents;
if (posted.type === 'batch') posted.data.map(({ id }) => id);
else if (posted.type === 'opt_out') posted.data.contact.trim();
`;

test('misspelt content and events do not compile, and the support bot does', async () => {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/fairlane'));
  writeFileSync(join(folder, 'types.mts'), PROGRAM);
  writeFileSync(join(folder, 'bot.mts'), PROGRAMS.find(({ page }) => page === 'docs/guides/support.md').code);
  const options = `--noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node --typeRoots`;
  const args = [...options.split(' '), join(ROOT, 'node_modules/@types'), 'types.mts', 'bot.mts'];
  const tsc = promisify(execFile)(join(ROOT, 'node_modules/.bin/tsc'), args, { cwd: folder });
  expect((await tsc.catch((failure) => failure)).stdout).toBe('');
});
