import { hashKey } from '../../config/keys.js';
import { lookup, numbersWithId, numberWithPhoneNumberId } from '../../core/lookups.js';
import { FairlaneError } from '../../core/refusal.js';
import type { AccountSettings, NumberSettings, Settings } from '../../core/settings.js';
import { endpointFor } from '../../runtime/context.js';
import type { Service } from '../../service/service.js';
import type { GraphTarget } from '../../whatsapp/graph-paths.js';
import { mayUse } from '../tenants/caller.js';

// Secrets are compared and looked up by their hashes, so the time that it takes says nothing about any of them.

const withToken = lookup<AccountSettings | NumberSettings>(({ token }) => [token && hashKey(token)]);

/** One credential only, so that what is relayed is what was checked. */
export function credentialOf(authorization: string | undefined, { query }: GraphTarget): string {
  const inHeader = authorization === undefined ? [] : [authorization.replace(/^(Bearer|OAuth) +/i, '')];
  const [credential, other] = new Set([...inHeader, ...query.getAll('access_token')]);
  if (credential && other === undefined) return credential;
  const fault = credential ? 'There are two different tokens' : 'There is no token';
  throw new FairlaneError('unauthorized', `${fault}. Send one, as "Authorization: Bearer TOKEN" or as access_token.`);
}

/** Who sends on which number. Meta's token, like the admin's key, acts for the tenant that owns the number. */
export function senderFor(
  { settings, engine }: Service,
  credential: string,
  { id, query }: GraphTarget,
): { number: NumberSettings; tenant: string } {
  const number = numberWithPhoneNumberId(settings.numbers, id);
  const caller = engine.directory.keys.callerWith(credential, 'send');
  if (number && (caller ? mayUse(caller.tenant, number) : holdsToken(settings, number, credential, query)))
    return { number, tenant: caller?.tenant ?? (number.tenants[0] as string) };
  throw caller
    ? new FairlaneError('forbidden', 'No number of this key has that id. Use a phoneNumberId from the configuration.')
    : new FairlaneError(
        'unauthorized',
        'The token is neither a tenant’s key nor that of a configured number with this id.',
      );
}

/** The account to whose provider a call may be relayed. Whether the token may touch other objects is for Meta to say. */
export function relayAccountFor(
  { settings, engine }: Service,
  credential: string,
  { id }: GraphTarget,
): AccountSettings {
  const tokenHash = hashKey(credential);
  const holders = [...withToken(settings.accounts, tokenHash), ...withToken(settings.numbers, tokenHash)];
  // Another account may share a WABA that has been learnt only for this one so far.
  const named = numbersWithId(settings.numbers, id).filter((each) => each.phoneNumberId === id || !each.wabaIdIsLearnt);
  const owners = named.map(({ account }) => account);
  const name = holders
    .map((holder) => ('account' in holder ? holder.account : holder.name))
    .find((each) => owners.length === 0 || owners.includes(each));
  const account = settings.accounts.get(name ?? '');
  if (account) return account;
  throw engine.directory.keys.callerWith(credential, 'any')
    ? new FairlaneError('forbidden', 'A fairlane key can only send messages here. Make this call with Meta’s token.')
    : new FairlaneError('unauthorized', 'The token is not that of the account which this call concerns.');
}

function holdsToken(settings: Settings, number: NumberSettings, credential: string, query: URLSearchParams): boolean {
  const { token, proof } = endpointFor(settings, number);
  if (hashKey(credential) !== hashKey(token)) return false;
  // fairlane adds the proof to what it sends. Without this, a token that Meta would not take alone would work here.
  if (proof === undefined || hashKey(query.get('appsecret_proof') ?? '') === hashKey(proof)) return true;
  throw new FairlaneError('unauthorized', 'This account needs appsecret_proof in the query, beside its token.');
}
