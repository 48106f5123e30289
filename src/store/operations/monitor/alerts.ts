import { operation } from '../../operation.js';
import { type Alert, raiseAlert } from '../../records/alerts.js';

export interface TenantAlert extends Alert {
  kind: 'late' | 'late_ended';
  tenant: string;
}

export const alert = operation(
  async (tx, alerts: TenantAlert[]): Promise<void> => {
    for (const each of alerts) raiseAlert(tx, [each.tenant], each, each.kind === 'late' ? 'warn' : 'info');
  },
  { background: true },
);
