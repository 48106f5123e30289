import type { Template } from '../../../core/provider-facts.js';
import type { NumberSettings, Settings } from '../../../core/settings.js';
import { askOfNumber, CallFailed, type CallProvider, callerOf, templatePages } from '../../../features/provider/ask.js';
import { endpointFor } from '../../../runtime/context.js';
import type { GraphClient } from '../../../transport/graph-client.js';
import { hasSubscribedApp, type NumberDetails } from '../../../whatsapp/health.js';
import type { Endpoint } from '../../../whatsapp/request.js';
import { type Finding, problem } from './finding.js';

/** The setting that holds the id which is looked up. */
type IdKey = 'phoneNumberId' | 'wabaId';

class Unanswered extends Error {
  constructor(readonly finding: Finding) {
    super(finding.says);
  }
}

/** Asks the provider about one number, with that number's credentials. */
export class Inquiry {
  readonly #endpoint: Endpoint;
  readonly #call: CallProvider;

  constructor(
    graph: GraphClient,
    readonly settings: Settings,
    readonly number: NumberSettings,
  ) {
    this.#endpoint = endpointFor(settings, number);
    this.#call = callerOf((...call) => graph.call(...call), this.#endpoint);
  }

  details(): Promise<NumberDetails> {
    return askOfNumber(this.#call, this.#endpoint).catch((error: unknown) => this.#fail(error, 'phoneNumberId'));
  }

  isSubscribed(wabaId: string): Promise<boolean> {
    const lookUp = hasSubscribedApp(wabaId);
    return this.#call(lookUp).then(lookUp.read, (error: unknown) => this.#fail(error, 'wabaId'));
  }

  /** Every language of one template. */
  async template(wabaId: string, name: string): Promise<Template[]> {
    const found: Template[] = [];
    try {
      for await (const page of templatePages(this.#call, wabaId, name)) found.push(...page);
    } catch (error) {
      this.#fail(error, 'wabaId');
    }
    return found;
  }

  #fail(error: unknown, idKey: IdKey): never {
    if (!(error instanceof CallFailed)) throw error;
    const { code, message, cause } = error.failure;
    const says = code === null ? `${message}.` : `The provider refused a look-up with code ${code}: ${message}`;
    throw new Unanswered(problem(says, this.#fixFor(cause, idKey)));
  }

  #fixFor(cause: string, idKey: IdKey): string {
    const { name, account, token } = this.number;
    const tokenPath = token ? `numbers.${name}.token` : `accounts.${account}.token`;
    const fixes: Record<string, string> = {
      unanswered: `Check accounts.${account}.baseUrl and the network.`,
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
  throw error;
}
