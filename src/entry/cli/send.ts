import { randomUUID } from 'node:crypto';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FairlaneError } from '../../core/refusal.js';
import type { Lane, MessageState } from '../../core/words.js';
import type { MessageView } from '../../features/messages/schemas.js';
import { parseDuration } from '../../schema/duration.js';
import { Client, path } from './client.js';
import { EXIT } from './exit-codes.js';
import { mediaTypeOfFile, readJsonFile } from './files.js';
import type { DaemonOptions } from './options.js';
import { parameterOf } from './options.js';
import { note, show } from './output/print.js';
import { type Line, styled } from './output/text.js';

const POLL_MS = 150;
const PROGRESS: MessageState[] = ['queued', 'sending', 'accepted', 'sent', 'delivered', 'read'];

interface SendOptions extends DaemonOptions {
  from: string;
  to: string;
  tenant?: string;
  text?: string;
  file?: string;
  template?: string;
  language?: string;
  param?: string[];
  content?: string;
  lane?: Lane;
  sendAt?: string;
  ttl?: string;
  idempotencyKey?: string;
  wait?: true | MessageState;
  timeout: string;
}

export async function send(options: SendOptions): Promise<void> {
  const { tenant, from, to, lane, sendAt, ttl, idempotencyKey, wait } = options;
  const timeoutMs = parseDuration(options.timeout, '--timeout');
  const client = new Client(options);
  const content = await contentOf(options, client);
  const request = { tenant, from, to, content, lane, sendAt, ttl, idempotencyKey };
  const queued = await enqueue(client, request);
  const goal = wait === true ? 'accepted' : (wait ?? 'queued');
  const message = await follow(client, queued, goal, timeoutMs);
  show(options, message, describe);
  if (hasGoneWrong(message)) process.exitCode = EXIT.failed;
  else if (!hasReached(message, goal)) {
    note(`It is not ${goal} yet, and stays with the daemon. To see why: fairlane explain ${message.id}`);
    process.exitCode = EXIT.pending;
  }
}

/** A call whose answer was lost may have been stored. A key can make its repeat safe only if the first call had it. */
function enqueue(client: Client, request: { idempotencyKey: string | undefined }): Promise<MessageView> {
  const { idempotencyKey = randomUUID() } = request;
  return client.post<MessageView>('/v1/messages', { ...request, idempotencyKey }).catch((error: FairlaneError) => {
    if (error.code !== 'unavailable') throw error;
    const advice = `Try again with --idempotency-key ${idempotencyKey}, so that it cannot go twice.`;
    throw new FairlaneError(error.code, `${error.message} ${advice}`);
  });
}

async function contentOf(options: SendOptions, client: Client): Promise<unknown> {
  const { content, template, language, param = [], file, text } = options;
  if (content !== undefined) return readJsonFile(content);
  if (template !== undefined) {
    const components = param.length > 0 ? [{ type: 'body', parameters: param.map(parameterOf) }] : undefined;
    return { type: 'template', template: { name: template, language: { code: language }, components } };
  }
  if (file === undefined) return { type: 'text', text: { body: text } };
  const type = mediaTypeOfFile(file).kind;
  const { id } = await client.uploadMedia(file, options.tenant);
  return { type, [type]: { id, caption: text, filename: type === 'document' ? basename(file) : undefined } };
}

async function follow(
  client: Client,
  queued: MessageView,
  goal: MessageState,
  timeoutMs: number,
): Promise<MessageView> {
  const deadlineMs = performance.now() + timeoutMs;
  let message = queued;
  while (!hasReached(message, goal) && !hasGoneWrong(message) && performance.now() < deadlineMs) {
    await sleep(POLL_MS);
    // The message is stored, so a daemon that is restarting is no reason to tell the caller to send again.
    message = await client.get<MessageView>(path`/v1/messages/${queued.id}`).catch((error) => {
      if (error instanceof FairlaneError && error.retryable) return message;
      throw error;
    });
  }
  return message;
}

function hasReached({ state }: MessageView, goal: MessageState): boolean {
  return PROGRESS.indexOf(state) >= PROGRESS.indexOf(goal);
}

function hasGoneWrong({ state }: MessageView): boolean {
  return !PROGRESS.includes(state);
}

function describe(message: MessageView): Line[] {
  const { id, state, reason, lane, laneReason, attempts } = message;
  const outcome = styled(hasGoneWrong(message) ? 'red' : 'green', reason ? `${state} (${reason})` : state);
  const error = attempts.at(-1)?.error;
  return [
    [`${id}  `, outcome, `  lane ${lane} (${laneReason})`],
    ...(error ? [`${error.message} (code ${error.code ?? 'none'})`] : []),
  ];
}
