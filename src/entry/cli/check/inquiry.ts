import { FairlaneError } from '../../../core/refusal.js';
import type { NumberSettings, Settings } from '../../../core/settings.js';
import { endpointFor } from '../../../runtime/context.js';
import { asObject, parseJson } from '../../../schema/json.js';
import type { GraphClient } from '../../../transport/graph-client.js';
import { outcomeOfError } from '../../../whatsapp/errors.js';
import type { LookUp } from '../../../whatsapp/health.js';
import { type Finding, problem } from './finding.js';

const TIMEOUT_MS = 15_000;

class Unanswered extends Error {
  constructor(readonly finding: Finding) {
    super(finding.says);
  }
}

/** Asks the provider about one number, with that number's credentials. */
export class Inquiry {
  constructor(
    readonly graph: GraphClient,
    readonly settings: Settings,
    readonly number: NumberSettings,
  ) {}

  /** `idKey` is the setting that holds the id which is looked up. */
  async ask<Answer>(lookUp: LookUp<Answer>, idKey: 'phoneNumberId' | 'wabaId' = 'phoneNumberId'): Promise<Answer> {
    const endpoint = endpointFor(this.settings, this.number);
    const checkUrl = `Check accounts.${this.number.account}.baseUrl and the network.`;
    const reply = await this.graph.call(endpoint, lookUp, TIMEOUT_MS).catch(({ code, name }) => {
      const cause = typeof code === 'string' ? code : name;
      throw new Unanswered(problem(`No answer from ${endpoint.origin} (${cause}).`, checkUrl));
    });
    const body = asObject(parseJson(reply.body));
    if (reply.status === 200 && ('id' in body || 'data' in body)) return lookUp.read(body);
    const outcome = body.error ? outcomeOfError(body.error, reply.status) : undefined;
    if (!outcome || !('error' in outcome) || outcome.error.code === null) {
      throw new Unanswered(problem(`The answer (HTTP ${reply.status}) is not the Cloud API’s.`, checkUrl));
    }
    const { code, message } = outcome.error;
    const says = `The provider refused a look-up with code ${code}: ${message.replaceAll(endpoint.token, '…')}`;
    throw new Unanswered(problem(says, this.#fixFor(outcome.kind === 'held' ? outcome.cause : outcome.kind, idKey)));
  }

  #fixFor(cause: string, idKey: string): string {
    const { name, account, token } = this.number;
    const tokenPath = token ? `numbers.${name}.token` : `accounts.${account}.token`;
    const fixes: Record<string, string> = {
      token_expired: `Put a valid token in ${tokenPath}. A system user’s token does not expire.`,
      permission_missing: `Give ${tokenPath} the permissions whatsapp_business_messaging and whatsapp_business_management.`,
      number_not_found: `Check numbers.${name}.${idKey} (an id, not a phone number), and that ${tokenPath} may use it.`,
      throttled: 'Run the check again later.',
      deferred: 'Run the check again later.',
    };
    return (
      fixes[cause] ?? `Check the baseUrl’s version and appSecretProof in accounts.${account}, and WhatsApp Manager.`
    );
  }
}

/** A look-up that was refused or not answered is itself a finding. */
export function findingOfFailure(error: unknown): Finding {
  if (error instanceof Unanswered) return error.finding;
  if (error instanceof FairlaneError) return { level: 'problem', says: error.message };
  throw error;
}
