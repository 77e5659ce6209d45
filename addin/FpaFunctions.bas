' The cell functions. They hand Python plain values, because Excel answers few questions while it calculates.
' A formula that is not yet calculated reads as Empty, and one that depends on the calling cell makes a circular
' reference. So during a calculation no formula's result is read, except in the arguments.
Option Explicit

Private Const HEADING_ROWS As Long = 30

Public Function FPA_PREDICT(rows As Variant, Optional known_rows As Variant, Optional known_accounts As Variant) As Variant
    On Error GoTo failed
    If IsMissing(known_rows) And IsMissing(known_accounts) Then
        FPA_PREDICT = FromStoredModel("predict", rows, Empty)
    ElseIf IsMissing(known_rows) Or IsMissing(known_accounts) Then
        Refuse "Give both known_rows and known_accounts, or neither."
    Else
        FPA_PREDICT = PythonServer().Calculate("predict_from", Array(ValuesOf(rows, True), HeadingsOf(rows, True), ValuesOf(known_rows, False), HeadingsOf(known_rows, False), ValuesOf(known_accounts, False)))
    End If
    Exit Function
failed:
    FPA_PREDICT = Advice(Err.Number, Err.Description)
End Function

Public Function FPA_CHECK(rows As Variant, booked As Variant) As Variant
    On Error GoTo failed
    FPA_CHECK = FromStoredModel("check", rows, ValuesOf(booked, True))
    Exit Function
failed:
    FPA_CHECK = Advice(Err.Number, Err.Description)
End Function

Public Function FPA_EXPLAIN(rows As Variant) As Variant
    On Error GoTo failed
    FPA_EXPLAIN = FromStoredModel("explain", rows, Empty)
    Exit Function
failed:
    FPA_EXPLAIN = Advice(Err.Number, Err.Description)
End Function

Public Function FPA_SUGGEST(rows As Variant, Optional n As Variant = 3) As Variant
    On Error GoTo failed
    FPA_SUGGEST = FromStoredModel("suggest", rows, ValuesOf(n, False))
    Exit Function
failed:
    FPA_SUGGEST = Advice(Err.Number, Err.Description)
End Function

Private Function Advice(ByVal errorNumber As Long, ByVal words As String) As String
    Advice = Left$("#FPA: " & Failure(errorNumber, words, "Run fpa-xl doctor."), 255)
End Function

Private Function FromStoredModel(ByVal job As String, given As Variant, ByVal extra As Variant) As Variant
    Dim book As Workbook
    Set book = Application.Caller.Worksheet.Parent  ' not the active workbook, which may be another
    ThisWorkbook.Listen
    FromStoredModel = Answer(book, Array(job, ValuesOf(given, True), HeadingsOf(given, True), extra, About(book, given), TypedSettings(book), Empty), True)
End Function

' The workbook's path, the range's sheet and first row, and each sheet's name and stamp.
Private Function About(ByVal book As Workbook, given As Variant) As String
    Dim ws As Worksheet, place As String, sheetLines As String
    place = vbLf & "1"
    If IsObject(given) Then
        If given.Worksheet.Parent.Name = book.Name Then place = given.Worksheet.Name & vbLf & Trimmed(given, True).Row
    End If
    For Each ws In book.Worksheets
        sheetLines = sheetLines & vbLf & ws.Name & ":"
        If ws.Name = MODEL_SHEET Then sheetLines = sheetLines & Replace(CStr(ws.Cells(1, 1).Value), vbLf, "") Else sheetLines = sheetLines & HeardStamp(ws)
    Next
    About = book.FullName & vbLf & place & sheetLines
End Function

' Tells Python of a change, even one that no event reports.
Private Function TypedSettings(ByVal book As Workbook) As Variant
    Dim ws As Worksheet
    Set ws = FindSheet(book, SETTINGS_SHEET)
    If Not ws Is Nothing Then TypedSettings = ws.UsedRange.Formula
End Function

Private Function ValuesOf(given As Variant, ByVal aligned As Boolean) As Variant
    If IsObject(given) Then ValuesOf = CalculatedValues(Trimmed(given, aligned)) Else ValuesOf = given
End Function

' Excel calls the function again once it has calculated the arguments, so the refusal is seldom seen.
Private Function CalculatedValues(ByVal area As Range) As Variant
    Dim values As Variant, formulas As Variant, r As Long, c As Long, early As Boolean
    values = CellValues(area)
    If HoldsFormula(area) Then
        early = IsEmpty(values)
        If IsArray(values) Then
            formulas = area.Formula
            For r = 1 To UBound(values, 1)
                For c = 1 To UBound(values, 2)
                    If IsEmpty(values(r, c)) Then early = early Or (formulas(r, c) <> "")
                Next
            Next
        End If
    End If
    If early Then Refuse "Some of these cells are not calculated yet. Press F9."
    CalculatedValues = values
End Function

' A formula counts as the text that it shows, which Excel gives without calculating it.
Private Function WithoutCalculating(ByVal area As Range) As Variant
    Dim values() As Variant, cell As Range, r As Long, c As Long
    If Not HoldsFormula(area) Then
        WithoutCalculating = CellValues(area)
        Exit Function
    End If
    ReDim values(1 To area.Rows.Count, 1 To area.Columns.Count)
    For r = 1 To UBound(values, 1)
        For c = 1 To UBound(values, 2)
            Set cell = area.Cells(r, c)
            If cell.HasFormula Then values(r, c) = cell.Text Else values(r, c) = cell.Value2
        Next
    Next
    WithoutCalculating = values
End Function

' The rows that may be the header: the sheet's first ones, and the one just above the range.
Private Function HeadingsOf(given As Variant, ByVal aligned As Boolean) As Variant
    Dim area As Range, above As Long, topRows As Variant, nearest As Variant
    If Not IsObject(given) Then Exit Function
    Set area = Trimmed(given, aligned)
    above = area.Row - 1
    If above = 0 Then Exit Function
    If above > HEADING_ROWS Then
        nearest = WithoutCalculating(Block(area.Worksheet, above, area.Column, above, LastColumn(area)))
        above = HEADING_ROWS
    End If
    topRows = WithoutCalculating(Block(area.Worksheet, 1, area.Column, above, LastColumn(area)))
    HeadingsOf = Array(topRows, nearest)
End Function

' Whole columns and rows end where the sheet's content does. Whole columns start under the first row or, if results
' must line up with them, level with the formula.
Private Function Trimmed(ByVal area As Range, ByVal aligned As Boolean) As Range
    Dim ws As Worksheet, row1 As Long, row2 As Long, column2 As Long
    If area.Areas.Count > 1 Then Refuse "Give one block of cells. It may include columns that the model does not use."
    Set ws = area.Worksheet
    row1 = area.Row
    row2 = LastRow(area)
    column2 = LastColumn(area)
    If area.Rows.Count = ws.Rows.Count Then
        If aligned Then row1 = Application.Caller.Row Else row1 = 2
        row2 = LastRow(ws.UsedRange)
        If row2 < row1 Then row2 = row1
    End If
    If area.Columns.Count = ws.Columns.Count Then column2 = LastColumn(ws.UsedRange)
    Set Trimmed = Block(ws, row1, area.Column, row2, column2)
End Function
