package checkout

import (
	"context"
	"errors"
)

// Windows lets a program set every time of a file, so nothing shows that one is untouched, and there are no spares.

func inspect(string) (inode, error) { return inode{}, errors.ErrUnsupported }

func isInUse(context.Context, string) (bool, error) { return false, errors.ErrUnsupported }
