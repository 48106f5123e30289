import { type Alert, raiseAlert } from '../../features/events/queries/alerts.js';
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
