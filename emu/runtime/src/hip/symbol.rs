//! The calls on a program's `__device__`, `__constant__` and `__managed__` variables.

use super::copy::copy_line;
use super::{Code, Hip, give, insist, registry};
use crate::pointer::{HostPointer, Out};

fn part(symbol: usize, offset: usize, size: usize) -> Hip<HostPointer> {
    let variable = registry::variable(symbol)?;
    let fits = offset
        .checked_add(size)
        .is_some_and(|end| end <= variable.size);
    let whole = variable.size;
    insist(
        fits,
        Code::InvalidValue,
        format_args!("{size} bytes at offset {offset} do not fit in a variable of {whole} bytes"),
    )?;
    Ok(HostPointer::on_device(variable.address + offset as u64))
}

entries!(
    fn hipGetSymbolAddress(out: Out<u64>, symbol: usize) -> Hip {
        give(out, registry::variable(symbol)?.address)
    }

    fn hipGetSymbolSize(out: Out<usize>, symbol: usize) -> Hip {
        give(out, registry::variable(symbol)?.size)
    }
);

stream_entries!(
    fn hipMemcpyToSymbol(
        symbol: usize,
        from: HostPointer,
        size: usize,
        offset: usize,
        direction: u32,
    ) -> Hip {
        copy_line(part(symbol, offset, size)?, from, size, direction, None)
    }

    fn hipMemcpyToSymbolAsync(
        symbol: usize,
        from: HostPointer,
        size: usize,
        offset: usize,
        direction: u32,
        stream: usize,
    ) -> Hip {
        copy_line(
            part(symbol, offset, size)?,
            from,
            size,
            direction,
            Some(stream),
        )
    }

    fn hipMemcpyFromSymbol(
        to: HostPointer,
        symbol: usize,
        size: usize,
        offset: usize,
        direction: u32,
    ) -> Hip {
        copy_line(to, part(symbol, offset, size)?, size, direction, None)
    }

    fn hipMemcpyFromSymbolAsync(
        to: HostPointer,
        symbol: usize,
        size: usize,
        offset: usize,
        direction: u32,
        stream: usize,
    ) -> Hip {
        copy_line(
            to,
            part(symbol, offset, size)?,
            size,
            direction,
            Some(stream),
        )
    }
);
