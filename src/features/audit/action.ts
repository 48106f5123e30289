import type { Settings } from '../../core/settings.js';
import { asObject, isObject, type JsonObject } from '../../schema/json.js';
import { type Caller, mayUse } from '../tenants/caller.js';
import type { AuditEntry } from './schemas.js';

export type AuditAction = Pick<AuditEntry, 'action' | 'tenant' | 'target' | 'details'>;

/** A call that succeeded. */
interface SucceededCall {
  name: string;
  url: string;
  args: unknown[];
  output: unknown;
}

const MAX_FIELDS = 50;
const isWord = (value: unknown): boolean => typeof value === 'string' && /^[a-z_]{1,64}$/.test(value);
const isId = (value: unknown): boolean => typeof value === 'string' && /^[a-z]{3,5}_\w{1,32}$/.test(value);
const isTime = (value: unknown): boolean =>
  typeof value === 'string' && /^\d{4}-\d\d-\d\dT[\d:.Z+-]{5,30}$/.test(value);
const isNumber = (value: unknown, { numbers }: Settings, { tenant }: Caller): boolean => {
  const number = numbers.get(value as string);
  return number !== undefined && mayUse(tenant, number);
};

/** The only texts that are copied from a call, so that no secret, message or phone number can get into the log. */
const SAFE_TEXT = new Map<string, (value: unknown, settings: Settings, caller: Caller) => boolean>(
  Object.entries({
    from: isNumber,
    number: isNumber,
    lane: isWord,
    state: isWord,
    reason: isWord,
    role: isWord,
    who: isWord,
    campaign: isId,
    fromCampaign: isId,
    since: isTime,
    until: isTime,
  }),
);

/** What the audit log says of a call. Nothing for a dry run. */
export function actionOf(
  settings: Settings,
  caller: Caller,
  { name, url, args, output }: SucceededCall,
): AuditAction | undefined {
  const params = args.slice(0, url.split('/:').length - 1);
  const { dryRun, tenant, ...input } = plainIn(args.slice(params.length));
  const result = asObject(output);
  if (dryRun === true) return undefined;

  const details: JsonObject = {};
  for (const [field, value] of Object.entries(input))
    if (isAmount(value) || SAFE_TEXT.get(field)?.(value, settings, caller)) details[field] = value;
  for (const [field, value] of Object.entries(result))
    if (result.id === undefined && result.name === undefined && typeof value === 'number') details[field] = value;
  // A call that names its target only by id, such as the end of a pause, tells what that covered in its answer.
  for (const field of ['number', 'lane'])
    if (params.length > 0 && SAFE_TEXT.get(field)?.(result[field], settings, caller)) details[field] = result[field];
  const fields = Object.keys(input).filter((field) => input[field] !== undefined && !(field in details));
  if (fields.length > 0) details.fields = fields.slice(0, MAX_FIELDS);

  const named = url.startsWith('/v1/tenants/') ? params[0] : (result.tenant ?? tenant);
  const target = [result.id, params.at(-1)].find(isId) ?? (url.includes('/:name') ? params[0] : null);
  return {
    action: name,
    tenant: settings.tenants.has(named as string) ? (named as string) : null,
    target: target as string | null,
    details,
  };
}

/** A phone number may have been written as a number, but none is this small. */
function isAmount(value: unknown): boolean {
  return typeof value === 'boolean' || (typeof value === 'number' && Math.abs(value) <= 1_000_000);
}

/** The call's options, without a file or stream that came beside them. */
function plainIn(args: unknown[]): JsonObject {
  const isPlain = (arg: unknown): boolean =>
    isObject(arg) && !(Symbol.asyncIterator in arg) && !(Symbol.iterator in arg);
  return asObject(args.find(isPlain));
}
