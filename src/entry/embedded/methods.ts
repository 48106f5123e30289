import { ADMIN } from '../../features/tenants/caller.js';
import { isOperation, type Operation, type OperationTable } from '../../service/operation.js';
import { perform } from '../../service/perform.js';
import type { Service } from '../../service/service.js';
import type { ContentOf, MessageContent, UntypedContent } from '../../whatsapp/content-types.js';

/** Over HTTP, content is any JSON until it has been checked. A program can have the compiler check it first. */
export type WithTypedContent<Input> = Input extends { content: { type: string } }
  ? { [Key in keyof Input]: Key extends keyof TypedFields ? TypedFields[Key] : Input[Key] }
  : Input extends { messages: unknown[] } | unknown[]
    ? { [Key in keyof Input]: WithTypedContent<Input[Key]> }
    : Input;

interface TypedFields {
  content: MessageContent;
  fallback: ContentOf<'template'> | UntypedContent;
}

export type Methods<Table> = {
  readonly [Name in keyof Table]: Table[Name] extends Operation<infer Args, infer Output>
    ? (...args: { [Place in keyof Args]: WithTypedContent<Args[Place]> }) => Promise<Output>
    : Methods<Table[Name]>;
};

/** The operations of a table as functions that run with the admin's rights. */
export function methodsOf<Table extends OperationTable>(service: Service, table: Table): Methods<Table> {
  const methods = Object.entries(table).map(([name, entry]) => [
    name,
    isOperation(entry) ? (...args: unknown[]) => perform(service, entry, ADMIN, args) : methodsOf(service, entry),
  ]);
  return Object.fromEntries(methods);
}
