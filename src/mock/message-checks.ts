import type { TSchema } from '@sinclair/typebox';
import type { TypeCheck } from '@sinclair/typebox/compiler';
import { parseObject } from './call.js';
import type { Refusal } from './errors.js';
import type { Json, LedgerEntry } from './ledger.js';
import { shapesFor } from './message-shapes.js';
import { describeMisfit } from './misfit.js';
import type { MockOptions } from './options.js';

export const MEDIA_TYPES = new Set(['image', 'video', 'gif', 'audio', 'document', 'sticker']);
const PHONE = /^[ ()-]*\+?(?:[ ()-]*\d){5,15}[ ()-]*$/;

const invalid = (details: string): Refusal => ({ code: 100, details });

export function typeOf(body: Json): string {
  return body.type ?? 'text';
}

/** What Meta can tell from the request alone. */
export function checkMessage(entry: LedgerEntry, options: MockOptions): Refusal | undefined {
  const { body } = entry;
  const shapes = shapesFor(options);
  const badEnvelope = checkShape(shapes.envelope, body, 'request') ?? checkRecipient(entry);
  if (badEnvelope) return badEnvelope;

  const type = typeOf(body);
  const shape = shapes.content.get(type);
  if (!shape) return invalid(`type must be one of ${[...shapes.content.keys()].join(', ')}.`);
  if (entry.endpoint === 'marketing_messages' && type !== 'template') return { code: 134100 };
  const content = type === 'interactive' ? withParsedAction(body.interactive) : body[type];
  const badContent = checkShape(shape, content, type);
  if (badContent) return badContent;

  if (MEDIA_TYPES.has(type) && !hasOneSource(content)) return invalid(`${type} needs exactly one of id and link.`);
  if (type === 'reaction' && body.context) return invalid('A reaction cannot have a context.');
  if (type !== 'interactive') return undefined;
  return checkShape(shapes.interactive.get(content.type), content, type) ?? checkListRows(content);
}

export function checkReceipt(body: Json, options: MockOptions): Refusal | undefined {
  const badShape = checkShape(shapesFor(options).receipt, body, 'request');
  if (badShape || body.message_id.startsWith('wamid.')) return badShape;
  return { code: 131009, details: 'message_id is not a message id.' };
}

export function hasOneSource(media: Json | undefined): boolean {
  return (media?.id === undefined) !== (media?.link === undefined);
}

/** The uploaded media that a well-formed message refers to. */
export function mediaIdOf(body: Json): string | undefined {
  const holder: Json | undefined =
    body.type === 'template'
      ? body.template.components?.find((part: Json) => part.type.toLowerCase() === 'header')?.parameters?.[0]
      : body.type === 'interactive'
        ? body.interactive.header
        : body;
  const id = holder && MEDIA_TYPES.has(holder.type) ? holder[holder.type]?.id : undefined;
  return id === undefined ? undefined : String(id);
}

/** Some clients send the action as JSON text, and Meta takes it. */
function withParsedAction(interactive: Json | undefined): Json {
  const action = interactive?.action;
  return typeof action === 'string' ? { ...interactive, action: parseObject(action) } : (interactive as Json);
}

function checkShape(shape: TypeCheck<TSchema> | undefined, value: unknown, root: string): Refusal | undefined {
  const error = shape && !shape.Check(value) && shape.Errors(value).First();
  return error ? invalid(describeMisfit(error, root)) : undefined;
}

function checkRecipient({ body, to }: LedgerEntry): Refusal | undefined {
  if (to === '') return invalid('One of to and recipient is required.');
  if (body.to === undefined || body.recipient_type === 'group' || PHONE.test(to)) return undefined;
  return { code: 131009, details: 'to is not a phone number. A user id goes in recipient.' };
}

function checkListRows({ type, action }: Json): Refusal | undefined {
  const isTooLong = type === 'list' && action.sections.flatMap((section: Json) => section.rows).length > 10;
  return isTooLong ? invalid('A list has at most 10 rows in all.') : undefined;
}
