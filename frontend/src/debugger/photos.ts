import type { RunSource } from "../source/source";

const KEPT = 24;
const AHEAD = 3;

/** The latest photos, and the next few, so that playback does not wait for one to be decoded. */
export class PhotoCache {
  #photos = new Map<number, Promise<ImageBitmap>>();
  #last = -1;

  constructor(
    private readonly source: RunSource,
    private readonly hasPhoto: boolean[],
  ) {}

  get(index: number): Promise<ImageBitmap> | undefined {
    const photo = this.#load(index);
    if (index === this.#last + 1) for (let ahead = 1; ahead <= AHEAD; ahead++) this.#load(index + ahead);
    this.#last = index;
    return photo;
  }

  #load(index: number): Promise<ImageBitmap> | undefined {
    if (!this.hasPhoto[index]) return undefined;
    const photo = this.#photos.get(index) ?? this.source.photo(index);
    photo.catch(() => this.#photos.delete(index));
    this.#photos.delete(index);
    this.#photos.set(index, photo);
    const [oldest] = this.#photos.keys();
    if (this.#photos.size > KEPT && oldest !== undefined) this.#photos.delete(oldest);
    return photo;
  }
}
