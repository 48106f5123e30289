import type { CreatedKey, KeyRequest, KeyView } from '../../../features/tenants/schemas.js';
import { Client, path } from '../client.js';
import type { DaemonOptions } from '../options.js';
import { time } from '../output/figures.js';
import { note, show } from '../output/print.js';
import { pageLines } from '../output/table.js';

type KeyOptions = DaemonOptions & { tenant: string };

/** Only the key goes to standard output, so that it can be piped into a file or a vault. */
export async function create(options: KeyOptions & KeyRequest): Promise<void> {
  const { tenant, label, role } = options;
  const made = await new Client(options).post<CreatedKey>(path`/v1/tenants/${tenant}/keys`, { label, role });
  if (!options.json) note(`Made ${made.id}, with the role ${made.role}. The key is not shown again.`);
  show(options, made, ({ key }) => [key]);
}

export async function list(options: KeyOptions): Promise<void> {
  show(options, await new Client(options).get<{ data: KeyView[] }>(path`/v1/tenants/${options.tenant}/keys`), (page) =>
    pageLines(page, 'keys', ['id', 'label', 'role', 'created', 'last used'], ({ id, label, role, ...key }) => [
      ...[id, label, role, time(key.createdAt)],
      key.lastUsedAt ? time(key.lastUsedAt) : 'never',
    ]),
  );
}

export async function revoke(id: string, options: KeyOptions): Promise<void> {
  show(options, await new Client(options).delete(path`/v1/tenants/${options.tenant}/keys/${id}`), () => [
    `Revoked ${id}. What it queued still goes: to stop that, fairlane pause --tenant ${options.tenant}`,
  ]);
}
