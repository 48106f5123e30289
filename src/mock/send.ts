import { answer, BAD_JSON, type Call, checkCredentials, refuse, tokenOf } from './call.js';
import type { Refusal } from './errors.js';
import type { Script } from './faults.js';
import type { Json, LedgerEntry } from './ledger.js';
import { checkReceipt } from './message-checks.js';
import { checkNumberCanSend } from './numbers.js';
import type { Person } from './people.js';
import type { Provider } from './provider.js';
import { reportProgress } from './statuses.js';
import { nowMs } from './time.js';
import { judge, OVER_THROUGHPUT } from './verdict.js';

const BAD_GATEWAY = '<html><head><title>502 Bad Gateway</title></head><body><h1>Bad Gateway</h1></body></html>';

type Reply = () => void;

/** `POST {number}/messages` and `/marketing_messages`. The outcome of a send is settled on arrival; only the reply waits. */
export function handleSend(provider: Provider, call: Call, endpoint: LedgerEntry['endpoint'], body?: Json): void {
  const entry = entryOf(call, endpoint, body ?? {});
  const unreadable = body ? undefined : { code: 100, details: BAD_JSON };
  const refusal = checkCredentials(provider.options, call, entry.token) ?? unreadable;
  if (endpoint === 'messages' && body?.status !== undefined) {
    provider.afterLatency(settleReceipt(provider, call, entry, refusal));
    return;
  }
  provider.ledger.noteArrival(entry);
  const script = provider.faults.scriptFor(entry);
  const reply = settleSend(provider, call, entry, script, refusal);
  provider.announce(entry);
  if (reply) provider.afterLatency(reply, script.delayMs);
}

function entryOf(call: Call, endpoint: LedgerEntry['endpoint'], body: Json): LedgerEntry {
  const to = body.to ?? body.recipient;
  return {
    atMs: nowMs(),
    phoneNumberId: call.id,
    endpoint,
    to: typeof to === 'string' || typeof to === 'number' ? String(to) : '',
    body,
    token: tokenOf(call),
    callbackData: body.biz_opaque_callback_data,
  };
}

function settleSend(
  provider: Provider,
  call: Call,
  entry: LedgerEntry,
  script: Script,
  refusal: Refusal | undefined,
): Reply | undefined {
  if (script.hang) return undefined;
  if (script.html502) return () => call.response.writeHead(502, { 'content-type': 'text/html' }).end(BAD_GATEWAY);
  const verdict = script.error === undefined ? (refusal ?? judge(provider, entry)) : { ...script, code: script.error };
  if ('code' in verdict) {
    provider.ledger.noteRefused(entry, verdict.code);
    return () => refuse(provider.options, call, verdict);
  }

  entry.wamid = provider.newWamid();
  const lateErrorCode = script.failLater ?? verdict.lateErrorCode;
  if (lateErrorCode !== undefined) entry.lateErrorCode = lateErrorCode;
  provider.ledger.noteAccepted(entry);
  const reply = script.cut
    ? () => call.response.destroy()
    : () => answer(provider.options, call, acceptance(entry, verdict.person, script), script.headers);
  return script.silent ? reply : withStatuses(provider, entry, reply);
}

function withStatuses(provider: Provider, entry: LedgerEntry, reply: Reply): Reply {
  const { webhook } = provider.options;
  if (!webhook) return reply;
  if (webhook.beforeReply) return () => void reportProgress(provider, entry, webhook).then(reply);
  return () => {
    reply();
    void reportProgress(provider, entry, webhook);
  };
}

function acceptance({ to, wamid, body }: LedgerEntry, { waId, isGroup }: Person, script: Script): object {
  const messageStatus = script.messageStatus ?? (body.type === 'template' ? 'accepted' : undefined);
  return {
    messaging_product: 'whatsapp',
    contacts: [{ input: to, wa_id: waId, user_id: body.to === undefined ? to : undefined }],
    messages: [{ id: wamid, message_status: messageStatus, group_id: isGroup ? to : undefined }],
  };
}

function settleReceipt(provider: Provider, call: Call, entry: LedgerEntry, earlier: Refusal | undefined): Reply {
  const { options, limits, ledger } = provider;
  const refusal =
    earlier ??
    checkNumberCanSend(options, call.id) ??
    checkReceipt(entry.body, options) ??
    (options.receiptsUseRate && !limits.takeThroughput(options, entry) ? OVER_THROUGHPUT : undefined);
  if (refusal) return () => refuse(options, call, refusal);
  ledger.noteReceipt(entry);
  return () => answer(options, call, { success: true });
}
