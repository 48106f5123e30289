import { freeDailyPlace } from '../../../dispatch/queries/admission/daily-limit.js';
import { releaseUndeliveredFallback } from '../../messages/queries/fallback.js';
import * as optOuts from './list.js';
import { forgetUndeliveredMarketing } from './marketing-gap.js';

export const consentProcedures = { optOuts };
export const consentObservers = [freeDailyPlace, forgetUndeliveredMarketing, releaseUndeliveredFallback];
