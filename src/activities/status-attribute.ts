import { Context } from '@temporalio/activity';
import { hasStatusAttribute } from '../platform/temporal/status-attribute.js';

export const statusAttributeActivities = {
  'dogged.findStatusAttribute': () => hasStatusAttribute(Context.current().client),
};
