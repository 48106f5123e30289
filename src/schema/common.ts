import { type TObject, type TProperties, type TSchema, Type } from '@sinclair/typebox';

/** An object that refuses unknown keys, so that a misspelt option is an error and not a silent default. */
export function Fields<Properties extends TProperties>(properties: Properties): TObject<Properties> {
  return Type.Object(properties, { additionalProperties: false });
}

export const Nullable = <Schema extends TSchema>(schema: Schema) => Type.Union([schema, Type.Null()]);

export const Time = Type.String({ description: 'ISO 8601, in UTC' });

export const NumberName = Type.String({ maxLength: 64, expected: 'the name of one of your numbers' });

export const Recipient = Type.String({
  maxLength: 200,
  expected: 'an international phone number as text, such as "+447700900123", or a business-scoped user id',
});

export const TenantName = Type.Optional(
  Type.String({ maxLength: 64, description: 'Needed with the admin key. A tenant’s key implies its own.' }),
);

export const IdempotencyHeader = Type.Object({ 'idempotency-key': Type.Optional(Type.String()) });

export const PAGE_FIELDS = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 500, default: 50 })),
  cursor: Type.Optional(Type.String({ maxLength: 200, description: 'The `next` of the page before' })),
};

export const PageOf = <Item extends TSchema>(item: Item) =>
  Type.Object({ data: Type.Array(item), next: Nullable(Type.String()) });

export interface Page<Item> {
  data: Item[];
  /** Null after the last page. */
  next: string | null;
}

export const ErrorReply = Type.Object({
  error: Type.Object({
    code: Type.String(),
    message: Type.String(),
    issues: Type.Array(Type.Object({ path: Type.String(), message: Type.String() })),
  }),
});
