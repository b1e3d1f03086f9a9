// Node's `fetch` gives up after 5 minutes without headers or body, whatever its caller is willing to wait.
import { Dispatcher, getGlobalDispatcher } from 'undici';

/** Passes requests on with those limits off. */
export class Patient extends Dispatcher {
  constructor(private readonly route: Dispatcher = getGlobalDispatcher()) {
    super();
  }

  override dispatch(options: Dispatcher.DispatchOptions, handler: Dispatcher.DispatchHandler): boolean {
    return this.route.dispatch({ ...options, headersTimeout: 0, bodyTimeout: 0 }, handler);
  }
}
