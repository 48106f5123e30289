import { Type } from '@sinclair/typebox';
import { IdempotencyHeader, PageOf } from '../../schema/common.js';
import { type HttpInput, type Operation, operation } from '../../service/operation.js';
import { MessageView } from '../messages/schemas.js';
import { withKey } from '../messages/send.js';
import * as control from './control.js';
import { previewCampaign, testCampaign } from './preview.js';
import * as recipients from './recipients.js';
import { reviewCampaign } from './review.js';
import {
  CampaignChanges,
  CampaignFile,
  CampaignPreview,
  CampaignQuery,
  CampaignRequest,
  CampaignReview,
  CampaignView,
  FileOptions,
  PreviewQuery,
  RecipientOptions,
  RecipientReport,
  ReportQuery,
  RetriedCampaign,
  RetryRequest,
  StartRequest,
  TestRequest,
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

function fileFromHttp({ params, body, query, header }: HttpInput): unknown[] {
  refuseIfTooLarge(Number(header('content-length')));
  return [...params, body, query];
}

const keyedFromHttp = ({ params, body, header }: HttpInput): unknown[] => [
  ...params,
  withKey(body, header('idempotency-key')),
];

export const campaignOperations = {
  /** Makes a draft. Add recipients, then start it. */
  createCampaign: operation({
    method: 'POST',
    url: '/v1/campaigns',
    summary: 'Make a draft campaign',
    access: 'tenant',
    body: CampaignRequest,
    headers: IdempotencyHeader,
    status: 201,
    response: CampaignView,
    fromHttp: keyedFromHttp,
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
    summary: 'Change a campaign’s name, rate or times, or an empty draft’s content',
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
  /** This node holds the file for an hour, for `addRecipients` with `fromFile`. */
  putCampaignFile: operation({
    method: 'PUT',
    url: '/v1/campaigns/:id/file',
    summary: 'Hold a file for a draft, and read its columns',
    access: 'tenant',
    body: 'stream',
    query: FileOptions,
    response: CampaignFile,
    fromHttp: fileFromHttp,
    run: recipients.putCampaignFile,
  }),
  getCampaignFile: operation({
    method: 'GET',
    url: '/v1/campaigns/:id/file',
    summary: 'Read the columns of the file that is held',
    access: 'tenant',
    query: FileOptions,
    response: CampaignFile,
    run: recipients.getCampaignFile,
  }),
  /** `body` is the contents of a file, such as `createReadStream(path)`. With `fromFile` or `fromCampaign`, it is not read. */
  addRecipients: operation({
    method: 'POST',
    url: '/v1/campaigns/:id/recipients',
    summary: 'Add a CSV, xlsx or JSON Lines file, or an earlier campaign’s rows, to a draft',
    access: 'tenant',
    body: 'stream',
    query: RecipientOptions,
    response: RecipientReport,
    fromHttp: fileFromHttp,
    run: recipients.addRecipients,
  }),
  clearRecipients: operation({
    method: 'DELETE',
    url: '/v1/campaigns/:id/recipients',
    summary: 'Remove all of a draft’s recipients',
    access: 'tenant',
    response: CampaignView,
    run: recipients.clearRecipients,
  }),
  previewCampaign: operation({
    method: 'GET',
    url: '/v1/campaigns/:id/preview',
    summary: 'One row’s message, as its recipient will read it',
    access: 'tenant',
    query: PreviewQuery,
    response: CampaignPreview,
    run: previewCampaign,
  }),
  testCampaign: operation({
    method: 'POST',
    url: '/v1/campaigns/:id/test',
    summary: 'Send one row’s message to someone now',
    access: 'tenant',
    body: TestRequest,
    headers: IdempotencyHeader,
    status: 202,
    response: MessageView,
    fromHttp: keyedFromHttp,
    run: testCampaign,
  }),
  /** It reads every row. */
  reviewCampaign: operation({
    method: 'GET',
    url: '/v1/campaigns/:id/review',
    summary: 'Who will get it, when, and what may go wrong',
    access: 'tenant',
    response: CampaignReview,
    run: reviewCampaign,
  }),
  startCampaign: operation({
    method: 'POST',
    url: '/v1/campaigns/:id/start',
    summary: 'Check a draft, and start it',
    access: 'tenant',
    body: StartRequest,
    response: CampaignView,
    run: control.startCampaign,
  }),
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
    query: ReportQuery,
    response: 'text/csv',
    toHttp: (body, { params: [id] }) => ({
      body,
      headers: { 'content-type': 'text/csv; charset=utf-8', 'content-disposition': `attachment; filename="${id}.csv"` },
    }),
    run: control.campaignReport,
  }),
};
