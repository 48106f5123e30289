/** One that SQLite's driver takes for an outage. */
export const diskError = () => Object.assign(new Error('disk I/O error'), { code: 'SQLITE_IOERR' });

/** A `wrapDatabase` whose writes fail with whatever `errorOf(table, rows)` returns. */
export const failingWrites = (errorOf) => (db) => {
  const write = db.write.bind(db);
  db.write = (statement, rows) => {
    const error = rows.length > 0 && errorOf(statement.table, rows);
    return error ? Promise.reject(error) : write(statement, rows);
  };
  return db;
};
