import { raiseAlert } from '../../features/events/queries/alerts.js';
import type { Alert } from '../../features/events/schemas.js';
import { procedure } from '../../store/procedure.js';

export interface TenantAlert extends Alert {
  kind: 'late' | 'late_ended' | 'failing' | 'failing_ended';
  tenant: string;
}

export const alert = procedure(
  async (tx, alerts: TenantAlert[]): Promise<void> => {
    for (const each of alerts) raiseAlert(tx, [each.tenant], each, each.kind.endsWith('_ended') ? 'info' : 'warn');
  },
  { background: true },
);
