import { Context } from '@temporalio/activity';
import type { Gateway } from '../models/gateway.js';
import type { Metrics } from '../platform/monitoring/index.js';
import { hasStatusAttribute } from '../platform/temporal/status-attribute.js';
import type { Offer } from '../runs/setup/first-state.js';
import type { Tool } from '../tools/define.js';
import type { Toolbox } from '../tools/toolbox.js';
import type { Activities } from '../workflows/activities.js';
import { MODEL_ACTIVITIES } from '../workflows/rules/run/protocol.js';
import { READ_ACTIVITY } from '../workflows/rules/survey/protocol.js';
import { checkActivities } from './checks.js';
import { lifecycleActivities } from './lifecycle.js';
import { modelActivity, type Shutdown } from './model-call.js';
import type { Notifications } from './notify.js';
import { PrefixCache } from './prefix-cache.js';
import { guardModel, guardTool, resetActivities } from './resets.js';
import { surveyActivities } from './survey.js';
import { toolActivity } from './tool-call.js';
import type { Tracing } from './tracing/index.js';

interface Dependencies {
  toolbox: Toolbox;
  offer: Offer;
  gateway: Gateway;
  shutdown: Shutdown;
  metrics?: Metrics;
  tracing: Tracing | undefined;
  notifications: Notifications;
}

/** Every activity that a worker serves, by name. */
export function createActivities({
  toolbox,
  offer,
  gateway,
  shutdown,
  metrics,
  notifications,
  tracing,
}: Dependencies): Activities {
  const prefixes = new PrefixCache();
  const unmeasured = modelActivity(gateway, shutdown, prefixes);
  const untraced = metrics?.model(unmeasured) ?? unmeasured;
  const callModel = guardModel(tracing?.model(untraced) ?? untraced);
  const activityOf = (tool: Tool) => toolActivity(tool, gateway, shutdown);
  const serveTool = (tool: Tool) => {
    const traced = tracing?.tool(tool, activityOf) ?? activityOf(tool);
    return guardTool(metrics?.tool(tool.name, traced) ?? traced);
  };
  const lifecycle = lifecycleActivities(offer, toolbox.root, tracing);
  const checks = checkActivities(prefixes, toolbox.root);
  const surveys = surveyActivities(toolbox.root, gateway, shutdown, metrics);
  return {
    ...lifecycle,
    prepare: notifications.markingState(lifecycle.prepare),
    ...checks,
    'dogged.checkAnswer': notifications.marking(checks['dogged.checkAnswer']),
    ...notifications.activities,
    ...resetActivities,
    ...surveys,
    ...{ [READ_ACTIVITY]: notifications.marking(surveys[READ_ACTIVITY]) },
    'dogged.findStatusAttribute': () => hasStatusAttribute(Context.current().client),
    ...Object.fromEntries(toolbox.tools.map((tool) => [tool.name, serveTool(tool)])),
    ...Object.fromEntries(Object.values(MODEL_ACTIVITIES).map((name) => [name, notifications.marking(callModel)])),
  };
}
