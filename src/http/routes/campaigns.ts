import { Type } from '@sinclair/typebox';
import * as campaigns from '../../api/campaigns.js';
import { addRecipients } from '../../api/campaigns-recipients.js';
import { refuseIfTooLarge } from '../../campaigns/upload/spool.js';
import {
  CampaignChanges,
  CampaignQuery,
  CampaignRequest,
  CampaignView,
  RecipientOptions,
  RecipientReport,
  RetriedCampaign,
  RetryRequest,
} from '../../shapes/campaign.js';
import { PageOf } from '../../shapes/common.js';
import { bodyStreamOf, type Route } from '../route.js';

const CONTROLS = [
  ['start', campaigns.startCampaign, 'Check a draft’s template, and start it'],
  ['pause', campaigns.pauseCampaign, 'Pause a campaign'],
  ['resume', campaigns.resumeCampaign, 'Resume a paused campaign'],
  ['cancel', campaigns.cancelCampaign, 'Skip all that a campaign has not sent'],
] as const;

export const campaignRoutes: Route[] = [
  {
    method: 'POST',
    url: '/v1/campaigns',
    operationId: 'createCampaign',
    summary: 'Make a draft campaign',
    access: 'tenant',
    body: CampaignRequest,
    status: 201,
    response: CampaignView,
    handle: ({ service, caller, body }) => campaigns.createCampaign(service, caller, body),
  },
  {
    method: 'GET',
    url: '/v1/campaigns',
    operationId: 'listCampaigns',
    summary: 'List campaigns, newest first',
    access: 'tenant',
    query: CampaignQuery,
    response: PageOf(CampaignView),
    handle: ({ service, caller, query }) => campaigns.listCampaigns(service, caller, query),
  },
  {
    method: 'GET',
    url: '/v1/campaigns/:id',
    operationId: 'getCampaign',
    summary: 'Read a campaign’s progress and forecast',
    access: 'tenant',
    response: CampaignView,
    handle: ({ service, caller, param }) => campaigns.getCampaign(service, caller, param('id')),
  },
  {
    method: 'PATCH',
    url: '/v1/campaigns/:id',
    operationId: 'updateCampaign',
    summary: 'Change a campaign’s name or times',
    access: 'tenant',
    body: CampaignChanges,
    response: CampaignView,
    handle: ({ service, caller, param, body }) => campaigns.updateCampaign(service, caller, param('id'), body),
  },
  {
    method: 'DELETE',
    url: '/v1/campaigns/:id',
    operationId: 'deleteCampaign',
    summary: 'Delete a draft and its recipients',
    access: 'tenant',
    response: Type.Object({ deleted: Type.Boolean() }),
    handle: ({ service, caller, param }) => campaigns.deleteCampaign(service, caller, param('id')),
  },
  {
    method: 'POST',
    url: '/v1/campaigns/:id/recipients',
    operationId: 'addRecipients',
    summary: 'Add a CSV, xlsx or JSON Lines file to a draft',
    access: 'tenant',
    body: 'stream',
    query: RecipientOptions,
    response: RecipientReport,
    handle(call) {
      refuseIfTooLarge(Number(call.request.headers['content-length']));
      return addRecipients(call.service, call.caller, call.param('id'), bodyStreamOf(call), call.query);
    },
  },
  ...CONTROLS.map(
    ([verb, control, summary]): Route => ({
      method: 'POST',
      url: `/v1/campaigns/:id/${verb}`,
      operationId: `${verb}Campaign`,
      summary,
      access: 'tenant',
      response: CampaignView,
      handle: ({ service, caller, param }) => control(service, caller, param('id')),
    }),
  ),
  {
    method: 'POST',
    url: '/v1/campaigns/:id/retry',
    operationId: 'retryCampaign',
    summary: 'Requeue the failures that may now succeed',
    access: 'tenant',
    body: RetryRequest,
    response: RetriedCampaign,
    handle: ({ service, caller, param, body }) => campaigns.retryCampaign(service, caller, param('id'), body),
  },
  {
    method: 'GET',
    url: '/v1/campaigns/:id/report.csv',
    operationId: 'campaignReport',
    summary: 'A line for each recipient',
    access: 'tenant',
    response: 'text/csv',
    async handle({ service, caller, param, reply }) {
      const report = await campaigns.campaignReport(service, caller, param('id'));
      reply.type('text/csv; charset=utf-8').header('content-disposition', `attachment; filename="${param('id')}.csv"`);
      return report;
    },
  },
];
