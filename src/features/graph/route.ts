import type { Draft } from '../../core/draft.js';
import { numbersWithId } from '../../core/lookups.js';
import { FairlaneError, invalid } from '../../core/refusal.js';
import { anyContactOf } from '../../recipients/phones/contact.js';
import type { Service } from '../../service/service.js';
import type { Content } from '../../whatsapp/content.js';
import { endingAnswer, type GraphAnswer, refusalAnswer } from '../../whatsapp/graph-answers.js';
import { type GraphTarget, readGraphUrl, refuseRedirection } from '../../whatsapp/graph-paths.js';
import { type GraphMessage, isReceipt, readGraphMessage } from '../../whatsapp/graph-request.js';
import { draftOf } from '../messages/drafts.js';
import { credentialOf, relayAccountFor, senderFor } from './access.js';
import { type IncomingCall, jsonOf } from './call.js';
import { relay } from './relay.js';

/** Answers a call that was meant for Meta: a message is scheduled, and the rest is relayed. */
export async function callGraph(service: Service, call: IncomingCall): Promise<GraphAnswer> {
  const target = readGraphUrl(call.method, call.url);
  const credential = credentialOf(call.headers.authorization?.toString(), target);
  if (target.handling === 'send') return send(service, call, target, credential);

  const account = relayAccountFor(service, credential, target);
  const json = target.handling === 'json' && call.body ? await jsonOf(call) : undefined;
  if (json) refuseRedirection(Object.keys(json));
  const answer = await relay(service, account, target.relative, call, json);
  // Either call can set a callback override, as a helpdesk does when it connects a number.
  if (call.method === 'POST' && (target.edge === '' || target.edge === 'subscribed_apps'))
    for (const number of numbersWithId(service.settings.numbers, target.id))
      service.engine.provider.lookUps.numberChanged(number);
  return answer;
}

/** `callGraph` in the form of `fetch`. The URL's host is ignored. */
export async function fetchGraph(service: Service, request: Request): Promise<Response> {
  const { method, signal, body } = request;
  const { pathname, search } = new URL(request.url);
  const headers = Object.fromEntries(request.headers);
  signal.throwIfAborted();
  const answer = await callGraph(service, {
    method,
    url: pathname + search,
    headers,
    body: body ?? undefined,
    signal,
  }).catch((error: unknown) => {
    if (error instanceof FairlaneError) return refusalAnswer(error);
    throw error;
  });
  // Through `request`, which has to outlive the call: its signal follows the caller's only until it is collected.
  request.signal.throwIfAborted();
  return new Response(answer.body.length > 0 ? answer.body : null, answer);
}

async function send(
  service: Service,
  call: IncomingCall,
  target: GraphTarget,
  credential: string,
): Promise<GraphAnswer> {
  const { number, tenant } = senderFor(service, credential, target);
  const body = await jsonOf(call);
  if (isReceipt(body)) {
    const account = relayAccountFor(service, credential, target);
    // Meta reads the query as part of the body, so only the credentials go along.
    const query = new URLSearchParams(
      [...target.query].filter(([name]) => /^(access_token|appsecret_proof)$/.test(name)),
    );
    return relay(service, account, `/${target.id}/${target.edge}${query.size > 0 ? `?${query}` : ''}`, call, body);
  }
  const message = readGraphMessage(body, number.messagingAccountId);
  const draft = callersDraft(service, tenant, number.name, message, target.edge === 'marketing_messages');
  return endingAnswer(await service.graphCallers.send(draft, call.signal), message.to, draft.contact);
}

function callersDraft(
  service: Service,
  tenant: string,
  from: string,
  message: GraphMessage,
  marketing: boolean,
): Draft {
  const { settings, engine } = service;
  const { to, content, callbackData } = message;
  const caller = { node: engine.node, callbackData, marketing: marketing || undefined };
  const draft = withMetasNames(() =>
    draftOf(settings, { tenant }, { from, to, content: content as Content }, '', undefined, anyContactOf),
  );
  return {
    ...draft,
    options: { ...draft.options, ttlMs: settings.graphWaitMs, details: { ownDeadline: true, caller } },
  };
}

/** What our own API calls `content.text` is plain `text` in Meta's request. */
function withMetasNames(check: () => Draft): Draft {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof FairlaneError) || error.issues.length === 0) throw error;
    const issues = error.issues.map(({ path, message }) => ({
      path: path.replace(/^content\b\.?/, '') || 'body',
      message,
    }));
    throw invalid(issues, error.code);
  }
}
