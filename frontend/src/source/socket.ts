import { signal } from "@preact/signals";
import { Refusal } from "../api/http";
import type { Question, Reply } from "../api/messages";
import { unpack } from "../api/wire";

type Request = Question["request"];

const RETRY_MS = 500;
const TICK_MS = 3000;
const SILENT_TICKS = 4;
const LOST = "The connection to the server is lost. Trying again…";

interface Pending {
  request: Request;
  resolve(answer: never): void;
  reject(error: Error): void;
}

/** Questions and answers over a WebSocket. It reconnects by itself and asks again whatever went unanswered. */
export class Socket {
  readonly outage = signal<string>();
  #socket: WebSocket;
  #pending = new Map<number, Pending>();
  #nextId = 0;
  #closed = false;
  #silence = 0;
  #patience = SILENT_TICKS;
  readonly #watch = setInterval(() => this.#notice(), TICK_MS);

  /** `diagnose` says over HTTP why a connection failed, which a WebSocket will not tell a page. */
  constructor(
    private readonly url: URL,
    private readonly diagnose: () => Promise<unknown>,
  ) {
    this.#socket = this.#connect();
  }

  ask<Answer extends Reply["answer"]>(request: Request): Promise<Answer> {
    return new Promise((resolve, reject) => {
      const id = this.#nextId++;
      this.#pending.set(id, { request, resolve, reject });
      if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ id, request }));
    });
  }

  close() {
    this.#closed = true;
    clearInterval(this.#watch);
    this.#socket.close();
  }

  /** A tunnel or a network can drop a connection without closing it. */
  #notice() {
    this.#silence = this.#pending.size > 0 && this.#socket.readyState <= WebSocket.OPEN ? this.#silence + 1 : 0;
    if (this.#silence === 2) this.ask({ kind: "progress" }).catch(() => {}); // a busy server answers this at once
    if (this.#silence < this.#patience) return;
    this.#patience *= 2; // in case that it is only very slow
    this.#socket.onclose = null;
    this.#socket.close();
    this.#recover();
  }

  #connect(): WebSocket {
    const socket = new WebSocket(this.url);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.outage.value = undefined;
      for (const [id, { request }] of this.#pending) socket.send(JSON.stringify({ id, request }));
    };
    socket.onmessage = ({ data }) => {
      this.#silence = 0;
      const { id, answer, problem } = unpack<Reply>(data);
      const pending = this.#pending.get(id);
      this.#pending.delete(id);
      if (problem === null) pending?.resolve(answer as never);
      else pending?.reject(new Refusal(problem));
    };
    socket.onclose = () => this.#closed || this.#recover();
    return socket;
  }

  async #recover() {
    this.outage.value ??= LOST;
    const failure = await this.diagnose().catch((error) => error);
    this.outage.value = failure instanceof Refusal ? failure.message : LOST;
    setTimeout(() => {
      if (!this.#closed) this.#socket = this.#connect();
    }, RETRY_MS);
  }
}
