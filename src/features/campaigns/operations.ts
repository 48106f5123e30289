import { Type } from '@sinclair/typebox';
import { PageOf } from '../../schema/common.js';
import { type Operation, operation } from '../../service/operation.js';
import { addRecipients } from './add-recipients.js';
import * as control from './control.js';
import {
  CampaignChanges,
  CampaignQuery,
  CampaignRequest,
  CampaignView,
  RecipientOptions,
  RecipientReport,
  RetriedCampaign,
  RetryRequest,
} from './schemas.js';
import { refuseIfTooLarge } from './upload/spool.js';

const action = (verb: string, summary: string, run: Operation<[id: string], CampaignView>['run']) =>
  operation({
    method: 'POST',
    url: `/v1/campaigns/:id/${verb}`,
    summary,
    access: 'tenant',
    response: CampaignView,
    run,
  });

export const campaignOperations = {
  /** Makes a draft. Add recipients, then start it. */
  createCampaign: operation({
    method: 'POST',
    url: '/v1/campaigns',
    summary: 'Make a draft campaign',
    access: 'tenant',
    body: CampaignRequest,
    status: 201,
    response: CampaignView,
    run: control.createCampaign,
  }),
  listCampaigns: operation({
    method: 'GET',
    url: '/v1/campaigns',
    summary: 'List campaigns, newest first',
    access: 'tenant',
    query: CampaignQuery,
    response: PageOf(CampaignView),
    run: control.listCampaigns,
  }),
  getCampaign: operation({
    method: 'GET',
    url: '/v1/campaigns/:id',
    summary: 'Read a campaign’s progress and forecast',
    access: 'tenant',
    response: CampaignView,
    run: control.getCampaign,
  }),
  updateCampaign: operation({
    method: 'PATCH',
    url: '/v1/campaigns/:id',
    summary: 'Change a campaign’s name or times',
    access: 'tenant',
    body: CampaignChanges,
    response: CampaignView,
    run: control.updateCampaign,
  }),
  /** Only a draft. */
  deleteCampaign: operation({
    method: 'DELETE',
    url: '/v1/campaigns/:id',
    summary: 'Delete a draft and its recipients',
    access: 'tenant',
    response: Type.Object({ deleted: Type.Boolean() }),
    run: control.deleteCampaign,
  }),
  /** `body` is the contents of a CSV, xlsx or JSON Lines file, such as `createReadStream(path)`. */
  addRecipients: operation({
    method: 'POST',
    url: '/v1/campaigns/:id/recipients',
    summary: 'Add a CSV, xlsx or JSON Lines file to a draft',
    access: 'tenant',
    body: 'stream',
    query: RecipientOptions,
    response: RecipientReport,
    fromHttp({ params, body, query, header }) {
      refuseIfTooLarge(Number(header('content-length')));
      return [...params, body, query];
    },
    run: addRecipients,
  }),
  startCampaign: action('start', 'Check a draft’s template, and start it', control.startCampaign),
  pauseCampaign: action('pause', 'Pause a campaign', control.pauseCampaign),
  resumeCampaign: action('resume', 'Resume a paused campaign', control.resumeCampaign),
  cancelCampaign: action('cancel', 'Skip all that a campaign has not sent', control.cancelCampaign),
  retryCampaign: operation({
    method: 'POST',
    url: '/v1/campaigns/:id/retry',
    summary: 'Requeue the failures that may now succeed',
    access: 'tenant',
    body: RetryRequest,
    response: RetriedCampaign,
    run: control.retryCampaign,
  }),
  /** The bytes of report.csv. */
  campaignReport: operation({
    method: 'GET',
    url: '/v1/campaigns/:id/report.csv',
    summary: 'A line for each recipient',
    access: 'tenant',
    response: 'text/csv',
    toHttp: (body, { params: [id] }) => ({
      body,
      headers: { 'content-type': 'text/csv; charset=utf-8', 'content-disposition': `attachment; filename="${id}.csv"` },
    }),
    run: control.campaignReport,
  }),
};
