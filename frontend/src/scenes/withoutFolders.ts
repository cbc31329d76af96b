/** Each line of a message begins with a file's whole path, of which the page already shows the folder. */
export const withoutFolders = (message: string) => message.replace(/^(\/|[A-Z]:\\)[^:\n]*[\\/]/gm, "");
