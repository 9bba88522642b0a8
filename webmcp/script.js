// Registers Coline's tools with the browser's agent, and keeps them in step with the page.
(() => {
  const context = document.modelContext;
  const tag = document.currentScript;
  const loaded = Symbol.for("coline.webmcp");
  // A frame's tools would appear beside the page's own, under the same names.
  if (!context || !(tag instanceof HTMLScriptElement) || top !== self || loaded in context) return;
  Object.defineProperty(context, loaded, {});

  let registration = new AbortController();
  let listing = new AbortController();
  let version = "";
  // Whom the page shows. A sign-in in another tab changes the cookies, but not this.
  let person = "";
  let path = location.pathname;
  let settling = 0;

  /** @type {(endpoint: string, body: object, signal?: AbortSignal) => Promise<Response>} */
  const post = (endpoint, body, signal) =>
    fetch(new URL(endpoint, tag.src), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(body),
      signal,
    });

  function unregister() {
    registration.abort();
    registration = new AbortController();
    version = "";
  }

  /** @param {ToolDescription} tool */
  function register(tool) {
    /** @type {ToolFunction} */
    const execute = (input, options) => call(tool, input, options?.signal);
    // It rejects if the page forbids tools, has one of this name, or is left meanwhile.
    context?.registerTool({ ...tool, execute }, { signal: registration.signal }).catch(() => {});
  }

  /** @param {boolean} moved whether the page has itself navigated */
  async function refresh(moved, wait = 1000) {
    listing.abort();
    const { signal } = (listing = new AbortController());
    try {
      // A superseded request is left to finish, since its reply may renew a cookie.
      const response = await post("tools", { version });
      if (response.status >= 429) throw response;
      if (!response.ok) return;
      /** @type {ToolList} */
      const list = await response.json();
      if (signal.aborted) return;
      if (!person || (moved && !list.person)) person = list.person;
      if (!list.tools) return;
      unregister();
      version = list.version;
      list.tools.forEach(register);
    } catch {
      // An outage says nothing of who is signed in, so the tools stay as they are.
      setTimeout(() => signal.aborted || refresh(moved, Math.min(2 * wait, 60000)), wait);
    }
  }

  /**
   * The browser drops the message of a thrown error, so failures are values.
   * @type {(tool: ToolDescription, input: unknown, signal?: AbortSignal) => Promise<unknown>}
   */
  async function call(tool, input, signal) {
    const page = location.pathname + location.search;
    try {
      const response = await post("call", { tool: tool.name, arguments: input, page, person }, signal);
      const result = await response.json();
      // Later, because removing a tool can keep its result from the agent.
      if (response.status === 401 || response.status === 404) setTimeout(() => refresh(false));
      return result;
    } catch {
      const advice = tool.annotations.readOnlyHint
        ? "Try again in a moment."
        : "The change may or may not have been made. Read back before you try again.";
      return { isError: true, error: "No answer came from Coline. " + advice };
    }
  }

  const recheck = () => document.hidden || refresh(false);
  addEventListener("pagehide", () => {
    clearTimeout(settling);
    listing.abort();
    unregister();
  });
  addEventListener("pageshow", (event) => event.persisted && refresh(false));
  addEventListener("focus", recheck);
  document.addEventListener("visibilitychange", recheck);
  window.navigation?.addEventListener("currententrychange", () => {
    // An app may replace its entry after a sign-in, but also at each key pressed in a search box.
    clearTimeout(settling);
    settling = setTimeout(() => refresh(true), path === location.pathname ? 1000 : 0);
    path = location.pathname;
  });
  refresh(false);
})();
