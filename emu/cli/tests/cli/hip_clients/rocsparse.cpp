// librocsparse's y = 2 A x - y for a matrix in CSR form. Numbers are whole, so no sum rounds.
#include "check.h"

#include <rocsparse/rocsparse.h>

int main() {
    const int rows = 10000, columns = 8000;
    std::vector<int> starts{0}, places;
    for (int length : numbers<int>(rows, 0, 40)) {
        int column = -1;
        for (int gap : numbers<int>(length, 1, 200)) places.push_back(column += gap);
        starts.push_back(places.size());
    }
    const auto entries = numbers<float>(places.size(), -20, 41), x = numbers<float>(columns, -20, 41);
    const auto y = numbers<float>(rows, -20, 41);
    const float alpha = 2, beta = -1;
    std::vector<float> expected;
    for (int row = 0; row < rows; row++) {
        float sum = 0;
        for (int i = starts[row]; i < starts[row + 1]; i++) sum += entries[i] * x[places[i]];
        expected.push_back(alpha * sum + beta * y[row]);
    }

    OnDevice<int> row_starts(starts), column_of(places);
    OnDevice<float> matrix(entries), in(x);
    rocsparse_handle handle;
    rocsparse_mat_descr description;
    OK(rocsparse_create_handle(&handle));
    OK(rocsparse_create_mat_descr(&description));
    const auto multiply = [&](const char *name, rocsparse_mat_info info) {
        OnDevice<float> out(y);
        OK(rocsparse_scsrmv(handle, rocsparse_operation_none, rows, columns, places.size(), &alpha, description,
                            matrix.data, row_starts.data, column_of.data, info, in.data, &beta, out.data));
        same(name, out, expected);
    };
    multiply("CSR product", nullptr);

    // An analysis leads to another kernel, which balances rows between workgroups.
    rocsparse_mat_info info;
    OK(rocsparse_create_mat_info(&info));
    OK(rocsparse_scsrmv_analysis(handle, rocsparse_operation_none, rows, columns, places.size(), description,
                                 matrix.data, row_starts.data, column_of.data, info));
    multiply("adaptive CSR product", info);
    OK(rocsparse_destroy_mat_info(info));
    OK(rocsparse_destroy_mat_descr(description));
    OK(rocsparse_destroy_handle(handle));
    puts("all agree");
}
