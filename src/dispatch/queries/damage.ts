import { raiseAlert } from '../../features/events/queries/alerts.js';
import { procedure } from '../../store/procedure.js';

export const reportDamage = procedure(
  async (tx, cause: string): Promise<void> => {
    const message = `The store is damaged (${cause}). What can be read is still sent. Restore a backup, and restart.`;
    raiseAlert(tx, tx.settings.tenants.keys(), { kind: 'store_damaged', message });
  },
  { background: true },
);
