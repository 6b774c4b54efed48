package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ReadTexts reads files or standard input, up to limit bytes in all.
func ReadTexts(paths []string, stdin io.Reader, limit int64) (texts []string, err error) {
	left := limit
	for _, path := range paths {
		text, err := readText(path, stdin, limit)
		if left -= int64(len(text)); err == nil && left < 0 {
			err = tooLarge(limit)
		}
		if err != nil {
			return nil, inFile(path, err)
		}
		texts = append(texts, string(text))
	}
	return texts, nil
}

func readText(path string, stdin io.Reader, limit int64) ([]byte, error) {
	if path == Stdin {
		return Text(stdin, limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > limit {
		return nil, tooLarge(limit)
	}
	return Text(file, limit)
}

func tooLarge(limit int64) error {
	return fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
}

// Snapshots and manifests shrink to about a thirtieth. A file that expands far more than that is made to.
const (
	maxExpansion  = 200
	freeExpansion = 32 << 20
)

// Text reads up to limit bytes of UTF-8, undoing gzip, a byte order mark and UTF-16.
func Text(r io.Reader, limit int64) ([]byte, error) {
	packed := &io.LimitedReader{R: r, N: math.MaxInt64}
	buffered := bufio.NewReader(packed)
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		unzipped, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("gzip: %w", err)
		}
		buffered = bufio.NewReader(unzipped)
	}
	decoded := transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))

	// Read in pieces and joined at the end, so that a refusal costs no more memory than the limit.
	var pieces [][]byte
	for total := int64(0); ; {
		piece, err := io.ReadAll(io.LimitReader(decoded, 1<<20))
		switch total += int64(len(piece)); {
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, errors.New("it is cut off")
		case err != nil:
			return nil, err
		case total > limit:
			return nil, tooLarge(limit)
		case total > freeExpansion && total/maxExpansion > math.MaxInt64-packed.N:
			return nil, fmt.Errorf("gzip expands it more than %d times, which is the limit", maxExpansion)
		case len(piece) == 0:
			return bytes.Join(pieces, nil), nil
		}
		pieces = append(pieces, piece)
	}
}
