// The resume secret, kept in `sessionStorage` across reloads and tab discards.
// A duplicated tab gets a copy of that storage, so each record names the Web Lock that its page holds.

const NOTICE_MS = 5000;

export class Session {
  secret = "";
  /** Why the player changed, or "". It is stored too, since a reload for a new build may follow. */
  notice = "";
  #playerId = "";
  #key;
  #lockName = `page ${Math.random()}`;
  /** Whether this page may still use the secret. */
  #isActive = false;
  #noticeTimer = 0;

  /** @param {string} key In `sessionStorage`. */
  constructor(key) {
    this.#key = key;
    navigator.locks?.request(this.#lockName, () => new Promise(() => {})).catch(() => {});
    addEventListener("pagehide", () => {
      if (!this.#isActive) return;
      this.#isActive = false;
      this.#saveRecord();
    });
    addEventListener("pageshow", ({ persisted }) => {
      if (persisted) this.restore();
    });
  }

  /** Takes over the stored session, unless another page may be using it. */
  async restore() {
    const { secret, playerId, notice, owner } = loadRecord(this.#key);
    const isInUse = owner && owner !== this.#lockName ? await isPageOpen(owner) : false;
    this.#isActive = true;
    if (isInUse === false) {
      this.secret = parseSecret(secret);
      this.#playerId = playerId;
      this.#showNotice(notice ?? "");
    } else if (isInUse === undefined && secret) {
      this.#showNotice("Your session has expired or is open in another tab. You are a new player");
    }
    this.#saveRecord();
  }

  /**
   * @param {unknown} secret From the server, or "" to forget the session.
   * @param {string} playerId
   */
  update(secret, playerId) {
    const hasExpired = this.secret && secret && playerId !== this.#playerId;
    if (hasExpired) this.#showNotice("Your session has expired. You are a new player");
    this.secret = parseSecret(secret);
    this.#playerId = playerId;
    this.#saveRecord();
  }

  /** @param {string} notice */
  #showNotice(notice) {
    this.notice = notice;
    clearTimeout(this.#noticeTimer);
    if (!notice) return;
    this.#noticeTimer = setTimeout(() => {
      this.#showNotice(document.hidden ? notice : "");
      if (this.#isActive) this.#saveRecord();
    }, NOTICE_MS);
  }

  #saveRecord() {
    const owner = this.#isActive ? this.#lockName : "";
    const record = { secret: this.secret, playerId: this.#playerId, notice: this.notice, owner };
    try {
      sessionStorage.setItem(this.#key, JSON.stringify(record));
    } catch {
      // Storage is blocked, so a reload starts a new session.
    }
  }
}

/** @param {string} key */
function loadRecord(key) {
  try {
    return Object(JSON.parse(sessionStorage.getItem(key) ?? ""));
  } catch {
    return {};
  }
}

/**
 * Resolves to `undefined` if that is unknown: plain HTTP has no Web Locks.
 * @param {string} lockName
 */
async function isPageOpen(lockName) {
  if (Reflect.get(document, "wasDiscarded")) return false;
  const locks = await navigator.locks?.query().catch(() => undefined);
  return locks?.held?.some(({ name }) => name === lockName);
}

/** @type {(value: unknown) => string} An invalid subprotocol would make `new WebSocket` throw. */
const parseSecret = (value) => (typeof value === "string" && /^\w+$/.test(value) ? value : "");
