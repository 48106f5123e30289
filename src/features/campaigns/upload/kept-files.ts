import type { Campaign } from '../../../core/campaign.js';
import { invalid } from '../../../core/refusal.js';
import { HOUR_MS } from '../../../core/time.js';

const KEPT_FOR_MS = HOUR_MS;
const MAX_FILES_OF_TENANT = 5;

interface KeptFile {
  fileId: string;
  tenant: string;
  folder: string;
  timer: NodeJS.Timeout;
}

/** The files that this node holds for drafts, so that one upload serves each try at matching columns. */
export class KeptFiles {
  private readonly byCampaign = new Map<number, KeptFile>();

  constructor(private readonly removeFolder: (campaign: number, folder: string) => void) {}

  put(campaign: number, tenant: string, folder: string, fileId: string): void {
    this.drop(campaign);
    const timer = setTimeout(() => this.drop(campaign), KEPT_FOR_MS).unref();
    this.byCampaign.set(campaign, { fileId, tenant, folder, timer });
    for (const oldest of this.campaignsOf(tenant).slice(0, -MAX_FILES_OF_TENANT)) this.drop(oldest);
  }

  folderOf({ id, fileId }: Campaign): string {
    const file = this.byCampaign.get(id);
    if (file && file.fileId === fileId) return file.folder;
    throw invalid([{ path: 'file', message: 'is not here, or no longer. Upload it again.' }], 'conflict');
  }

  drop(campaign: number): void {
    const file = this.byCampaign.get(campaign);
    if (!file) return;
    this.byCampaign.delete(campaign);
    clearTimeout(file.timer);
    this.removeFolder(campaign, file.folder);
  }

  /** Those of one tenant, or of all. */
  dropAll(tenant?: string): void {
    for (const campaign of this.campaignsOf(tenant)) this.drop(campaign);
  }

  private campaignsOf(tenant: string | undefined): number[] {
    return [...this.byCampaign].filter(([, file]) => (tenant ?? file.tenant) === file.tenant).map(([id]) => id);
  }
}
