import { parseId } from '../../core/ids.js';
import { invalid } from '../../core/refusal.js';
import { type Caller, notFound } from '../tenants/caller.js';
import type { MessageRef } from './queries/single.js';

export function messageRef({ tenant }: Caller, text: string): MessageRef {
  const id = parseId('msg', String(text));
  if (id === undefined) throw notFound('message');
  return { id, tenant };
}

export function idIn(path: string, prefix: 'msg' | 'cmp', text: string | undefined): number | undefined {
  const id = text === undefined ? undefined : parseId(prefix, text);
  if (text === undefined || id !== undefined) return id;
  throw invalid([{ path, message: `is not one that fairlane gave out. Those start with ${prefix}_.` }]);
}
