import { asObject, type JsonObject, parseJson } from '../../schema/json.js';
import type { GraphCall, GraphReply } from '../../transport/graph-client.js';
import { type NumberDetails, numberDetails } from '../../whatsapp/health.js';
import { readManagementFailure } from '../../whatsapp/management.js';
import type { Endpoint } from '../../whatsapp/request.js';
import { type ListedTemplate, readTemplateList, templateListing } from '../../whatsapp/templates.js';

const TIMEOUT_MS = 10_000;
/** More than the 6,000 templates that a WABA may have. */
const MAX_PAGES = 100;

/** Rejects only when no answer came. */
export type AskProvider = (endpoint: Endpoint, call: GraphCall, timeoutMs?: number) => Promise<GraphReply>;

export interface CallFailure {
  message: string;
  /** The provider's code. Null where it gave none. */
  code: number | null;
  /** `refused` blames the request, and `unanswered` means that the call may have taken effect. */
  cause: string;
  /** How long the provider wants no more calls. */
  retryAfterMs?: number | undefined;
}

export class CallFailed extends Error {
  constructor(readonly failure: CallFailure) {
    super(failure.message);
  }
}

/** Resolves with the body of a good answer, and otherwise rejects with `CallFailed`. */
export type CallProvider = (call: GraphCall) => Promise<JsonObject>;

export function callerOf(ask: AskProvider, endpoint: Endpoint): CallProvider {
  return async (call) => {
    const reply = await ask(endpoint, call, TIMEOUT_MS).catch(({ code, name }) => {
      const message = `No answer from ${endpoint.origin} (${typeof code === 'string' ? code : name})`;
      throw new CallFailed({ message, code: null, cause: 'unanswered' });
    });
    const body = asObject(parseJson(reply.body));
    const failure = readManagementFailure(reply.status, body, reply.header);
    if (failure) throw new CallFailed({ ...failure, message: failure.message.replaceAll(endpoint.token, '…') });
    return body;
  };
}

/** One field that the provider does not know fails the whole call, so a refusal is tried again with fewer. */
export function askOfNumber(call: CallProvider, endpoint: Endpoint, webhookPath?: string): Promise<NumberDetails> {
  const ask = (plain: boolean): Promise<NumberDetails> => {
    const lookUp = numberDetails(endpoint, webhookPath, plain);
    return call(lookUp).then(lookUp.read);
  };
  return ask(false).catch((error: CallFailed) =>
    error.failure.code === 100 && error.failure.cause === 'refused' ? ask(true) : Promise.reject(error),
  );
}

/** A WABA's templates, or every language of one, a page at a time. */
export async function* templatePages(
  call: CallProvider,
  wabaId: string,
  name?: string,
): AsyncGenerator<ListedTemplate[]> {
  let after: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = readTemplateList(await call(templateListing(wabaId, name, after)));
    if (!page) break;
    yield page.templates.filter((template) => name === undefined || template.name === name);
    if (page.after === undefined) return;
    after = page.after;
  }
  throw new CallFailed({ message: 'The answer is not a whole list of templates', code: null, cause: 'unanswered' });
}
